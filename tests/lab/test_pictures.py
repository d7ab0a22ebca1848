"""Pages in a real browser, and charts in SVG and on matplotlib."""

import html
import io
import re
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from browser import CHROMIUM, Browser
from matplotlib import pyplot
from numpy.testing import assert_allclose

import ridgeback
from ridgeback import Ridge, RidgeCV, lab

matplotlib.use("agg")
NAMES = [
    "</script><script>x=1</script>",
    "<img src=x onerror='x=1'>&amp;",
    "$\\frac$ ]]>",
    "_hidden",
]


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(80, 5)), columns=[*NAMES, "bell\a" + "w" * 500])
    return X, pd.Series(X @ np.arange(1, 6) + 3 * rng.normal(size=80), name=NAMES[0])


@pytest.fixture(scope="module")
def model(data):
    return RidgeCV(store_diagnosis=True).fit(*data)


@pytest.fixture(scope="module")
def experiments():
    return lab.run("all", repeats=20, reuse_noise=True)


@pytest.fixture(scope="module")
def files(tmp_path_factory, model, experiments):
    folder = tmp_path_factory.mktemp("pages")
    model.diagnosis_.save(folder / "fit.html")
    experiments.save(folder / "lab.html")
    return folder


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed, so the pages are not tested in a browser")
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def brightness(color):
    return np.mean([float(part) for part in re.findall(r"[\d.]+", color)[:3]])


@pytest.mark.parametrize("page", ["fit.html", "lab.html"])
@pytest.mark.parametrize(("width", "dark"), [(1240, False), (360, True)])
def test_a_page_is_offline_readable_and_free_of_errors(browser, files, page, width, dark):
    browser.open(files / page, width, dark)
    assert not browser.seen("Runtime.exceptionThrown") + browser.seen("Log.entryAdded")
    assert len(browser.seen("Network.requestWillBeSent")) == 1
    assert browser.evaluate("document.documentElement.scrollWidth") == width
    measure = """((t, s) => t.width && [parseFloat(getComputedStyle(e).fontSize) * e.getCTM().a,
        Math.min(t.left - s.left, s.right - t.right), getComputedStyle(e).fill,
        e.hasAttribute('transform')])
        (e.getBoundingClientRect(), e.ownerSVGElement.getBoundingClientRect())"""
    texts = list(filter(None, browser.each("svg text", measure)))
    assert len(texts) > 60
    background = brightness(browser.each("figure", "getComputedStyle(e).backgroundColor")[0])
    assert (background < 128) == dark
    for size, margin, color, turned in texts:
        assert turned or size >= 11
        assert margin >= -1
        assert abs(brightness(color) - background) > 100


def test_names_stay_text_on_a_page(browser, files):
    browser.open(files / "fit.html")
    assert set(NAMES) <= set(browser.each(".legend span", "e.textContent"))
    assert browser.each("h2", "e.textContent") == ["The penalty for " + NAMES[0]]
    assert browser.each("script, img", "e.tagName") == ["SCRIPT"]
    assert browser.evaluate("typeof x") == "undefined"


def test_pointing_at_one_chart_moves_all_the_others(browser, files, data, model):
    def state():
        cursors = browser.each(".wide .cursor", "e.getAttribute('transform')")
        points = browser.each(".wide .moves", "[...e.children].map((c) => c.cy.baseVal.value)")
        return cursors + points

    def shown_lambda():
        return float(browser.each("output", "e.textContent")[0].split("=")[1])

    browser.open(files / "fit.html")
    before = state()
    assert len(before) == 4 + 3
    assert_allclose(shown_lambda(), model.lambda_, 0.01)
    browser.point_at("[data-chart=shrinkage] .wide svg", 0.6)
    assert all(now != then for now, then in zip(state(), before, strict=True))
    X, y = data
    effects = Ridge(shown_lambda() * len(X)).fit(X, y).coef_ * X.std(ddof=0)
    readouts = browser.each("[data-chart=coefficients] .legend b", "Number(e.textContent)")
    assert_allclose(sorted(readouts), sorted(effects), 0.02)
    browser.each("button", "e.click()")
    assert state() == before


def test_names_stay_text_in_svg_and_on_matplotlib(model):
    chart = model.diagnosis_.charts["coefficients"]
    texts = [text.text for text in ElementTree.fromstring(chart.svg).iterfind(".//{*}text")]
    assert {*NAMES, "bell�" + "w" * 35 + "…"} <= set(texts)
    ax = chart.plot()
    ax.figure.savefig(io.BytesIO())  # Read as mathematics, "$\\frac$" would raise.
    assert set(NAMES) <= {text.get_text() for text in ax.get_legend().get_texts()}


def test_svg_and_matplotlib_draw_the_same_description(experiments):
    result = experiments.bias_variance
    ax = result.plot("bias-variance")
    assert (ax.get_xscale(), ax.get_yscale()) == ("log", "log")
    assert_allclose(ax.lines[0].get_xydata().T, [result.lambda_, result.excess_risk])
    dots = ElementTree.fromstring(result.charts["bias-variance"].svg).findall(".//{*}circle")[1:]
    for name, values in (("cx", result.lambda_), ("cy", result.simulated)):
        pixels = [float(dot.get(name)) for dot in dots]
        line = np.polyfit(np.log(values), pixels, 1)
        assert_allclose(np.polyval(line, np.log(values)), pixels, atol=0.1)
        assert (line[0] > 0) == (name == "cx")


def test_every_chart_draws_on_matplotlib(experiments, model, data):
    plain = RidgeCV([0.1, 1, 1e3], scoring="r2").fit(*data)
    for drawn, count in ((experiments, 18), (model, 6), (plain, 2)):
        figure = drawn.plot()
        assert len(figure.axes) == count
        figure.set_layout_engine("none")
        figure.savefig(io.BytesIO(), dpi=20)
    with pytest.raises(ValueError, match="choose one of: validation"):
        model.plot("pie")


def test_a_notebook_gets_the_page_in_a_sandbox(model):
    frame = model.diagnosis_._repr_html_()
    assert 'sandbox="allow-scripts"' in frame
    assert (
        html.unescape(re.search('srcdoc="([^"]*)"></iframe>$', frame)[1]) == model.diagnosis_.html
    )


def test_saving_needs_no_matplotlib(experiments, tmp_path, monkeypatch):
    monkeypatch.delattr(ridgeback, "_matplotlib", raising=False)
    monkeypatch.delitem(sys.modules, "ridgeback._matplotlib", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ModuleNotFoundError, match=r"ridgeback\[plot\]"):
        experiments.plot()
    experiments.save(tmp_path / "first.svg")
    with pytest.raises(ValueError, match="other formats"):
        experiments.save(tmp_path / "first.png")
    assert [file.name for file in tmp_path.iterdir()] == ["first.svg"]
