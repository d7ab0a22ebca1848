"""A column is read in one way, also in new rows, and every hint leads to the right model.

Each written table is compared with a clean one that holds the values meant.
"""

import re
import shlex
import unicodedata

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from written import FIT, assert_same_model, draw, save

import ridgeback

ROWS = 60
AMOUNTS = draw().x


def hinted(message, containing=""):
    """The first --read that a message offers, as arguments."""
    offers = re.findall(r'--read (?:"[^"]+"|[^\s,;]+)', message)
    return shlex.split(next(offer for offer in offers if containing in offer))


def assert_hint_mends(shell, clean, written, containing=""):
    """The model remembers the option, and also reads the clean table."""
    flags = hinted(shell.error("fit", save(shell, written), *FIT), containing)
    expected = shell.coefficients(save(shell, clean, "clean.csv"), *FIT, "-o", "clean")
    assert shell.coefficients("table.csv", *FIT, *flags, "-o", "m") == pytest.approx(expected)
    for file in ("table.csv", "clean.csv"):
        assert_allclose(shell.predict("m", file), shell.predict("clean", "clean.csv"), rtol=1e-9)


def dates(first, last, rows=ROWS):
    days = pd.date_range(first, last, periods=rows).floor("D").to_numpy()
    return pd.Series(np.random.default_rng(1).permutation(days))


@pytest.mark.parametrize(
    "years", [(1950, 1995), (1940, 1965), (1935, 2005), (1990, 2030), (1960, 1975)]
)
@pytest.mark.parametrize("pattern", ["%m/%d/%y", "%d-%b-%y", "%d.%m.%y %H:%M"])
def test_short_years_lie_together(shell, years, pattern):
    clean = draw().assign(x=dates(f"{years[0]}-03-15", f"{years[1]}-03-15"))
    assert_same_model(shell, clean, clean.assign(x=clean.x.dt.strftime(pattern)))
    assert_allclose(shell.predict("written", "clean.csv"), shell.predict("clean", "clean.csv"))
    # One new row has no column to settle its century.
    early = clean[clean.x == clean.x.min()]
    alone = save(shell, early.assign(x=early.x.dt.strftime(pattern)), "one.csv")
    assert_allclose(shell.predict("written", alone), shell.predict("clean", save(shell, early)))


def test_a_whole_century_of_short_years_is_asked_about(shell):
    clean = draw().assign(x=dates("1930-01-20", "2028-12-20"))
    assert_hint_mends(shell, clean, clean.assign(x=clean.x.dt.strftime("%m/%d/%y")))


def test_short_years_far_from_full_ones_are_asked_about(shell):
    clean = draw().assign(x=dates("1940-01-20", "1965-12-20"))
    mixed = [day.strftime(["%m/%d/%y", "%m/%d/%Y"][k % 2]) for k, day in enumerate(clean.x)]
    assert_hint_mends(shell, clean, clean.assign(x=mixed))


def test_summaries_of_different_centuries_are_not_merged(shell):
    for name, year in (("a", 2030), ("b", 1940)):
        days = dates(f"{year}-01-20", f"{year + 9}-01-20").dt.strftime("%m/%d/%y")
        shell.output("summarize", save(shell, draw().assign(x=days)), "--target", "y", "-o", name)
    assert "different centuries" in shell.error("merge", "a", "b", "-o", "both")


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y年%m月%d日",
        "valid from %Y-%m-%d",
        "%Y_%m_%d",
        "%d %m %Y",
        "%Y.%m.%d. %Hh%M",
        "%d%b%Y:%H:%M:%S",
        "%B %dth, %Y",
    ],
)
@pytest.mark.parametrize("rows", [ROWS, 15_000])
def test_dates_in_other_patterns_are_dates(shell, pattern, rows):
    clean = draw(rows).assign(x=dates("1970-01-20", "2020-12-20", rows))
    assert_same_model(shell, clean, clean.assign(x=clean.x.dt.strftime(pattern)))


@pytest.mark.parametrize("pattern", ["%y-%m-%d", "%d-%m-%y"])
def test_an_open_order_is_asked_about(shell, pattern):
    clean = draw().assign(x=dates("2013-01-20", "2020-12-20")).query("x.dt.day <= 28")
    assert_hint_mends(shell, clean, clean.assign(x=clean.x.dt.strftime(pattern)), pattern)


def test_a_column_has_its_own_order_of_day_and_month(shell):
    clean = draw().assign(x=dates("2013-01-20", "2020-12-20").map(lambda day: day.replace(day=3)))
    written = clean.assign(x=clean.x.dt.strftime("%m/%d/%Y"))
    assert_hint_mends(shell, clean, written, "%m/%d")


def test_months_of_another_language_are_refused(shell):
    days = [f"{k % 28 + 1} {['février', 'août'][k % 2]} {2000 + k}" for k in range(ROWS)]
    assert '"1 février 2000" looks like a date' in shell.error(
        "fit", save(shell, draw().assign(x=days)), *FIT
    )


@pytest.mark.parametrize("name", ["table.csv", "table.parquet", "table.xlsx"])
def test_digits_that_are_a_date(shell, name):
    clean = draw().assign(x=dates("2013-01-20", "2020-12-20"))
    written = clean.assign(x=clean.x.dt.strftime("%Y%m%d").astype(int))
    writer = {"csv": written.to_csv, "parquet": written.to_parquet, "xlsx": written.to_excel}
    writer[name.split(".")[1]](shell.folder / name, index=False)
    flags = hinted(shell.run("fit", name, *FIT).stderr)
    expected = shell.coefficients(save(shell, clean, "clean.csv"), *FIT)
    assert shell.coefficients(name, *FIT, *flags, "-o", "m") == pytest.approx(expected)
    clean.to_parquet(shell.folder / "typed.parquet")
    assert_allclose(shell.predict("m", name), shell.predict("m", "typed.parquet"))


@pytest.mark.parametrize(
    "names",
    [
        ["{}", "{}K", "{}M"],
        ["${}", "${}k", "${}m"],
        ["{} €", "{} k€", "{} M€"],
        ["{} t", "{} thousand t", "{} million t"],
        ["EUR {}", "EUR {} Tsd.", "EUR {} Mio."],
    ],
)
def test_magnitudes_make_one_scale(shell, names):
    figures, powers = (AMOUNTS / 10).round(1), np.arange(ROWS) % 3
    clean = draw().assign(x=figures * 1000.0**powers)
    written = [names[power].format(x) for x, power in zip(figures, powers, strict=True)]
    assert_same_model(shell, clean, clean.assign(x=written))


def test_new_rows_may_have_a_magnitude_that_training_lacked(shell):
    clean = draw().assign(x=(AMOUNTS / 10).round(1) * 1000)
    assert_same_model(shell, clean, clean.assign(x=(clean.x / 1000).map("{:.1f}K".format)))
    new = shell.predict("written", shell.write("x,z\n1.25M,0\n1250K,0\n1250000,0\n"))
    assert len(set(new[:, 0])) == 1


@pytest.mark.parametrize(
    ("positive", "negative", "zero"),
    [
        ("${:,.2f}", "(${:,.2f})", " $- "),
        (" ${:,.2f} ", " $({:,.2f})", " $ -   "),
        ("£{:,.2f}", "-£{:,.2f}", "£–"),
        ("{:.2f} €", "-{:.2f} €", "- €"),
        ("US${:,.2f}", "-US${:,.2f}", "US$0"),
        ("R$ {:.2f}", "R$ -{:.2f}", "R$ -"),
        ("₩{:,.2f}", "₩{:,.2f}-", "0"),
        ("CHF {:,.2f}", "CHF -{:,.2f}", "CHF 0.-"),
        ("Rs. {:,.2f}", "(Rs. {:,.2f})", "Rs. -"),
        ("R{:.2f}", "-R{:.2f}", "R0.00"),
        ("{:.2f} zł", "-{:.2f} zł", "0 zł"),
    ],
)
@pytest.mark.parametrize("rows", [ROWS, 15_000])
def test_money_is_numbers(shell, positive, negative, zero, rows):
    clean = draw(rows)
    clean["x"] *= np.resize([1, 1, -1, 1, 0], rows)
    cells = [(positive if x > 0 else negative if x < 0 else zero).format(abs(x)) for x in clean.x]
    assert_same_model(shell, clean, clean.assign(x=cells))


@pytest.mark.parametrize("signs", [("$", "€"), ("US$", "HK$"), ("CHF ", "EUR ")])
def test_two_currencies_are_refused(shell, signs):
    cells = [f"{signs[k % 2]}{x}" for k, x in enumerate(AMOUNTS)]
    assert "has another" in shell.error("fit", save(shell, draw().assign(x=cells)), *FIT)
    shell.fit(save(shell, draw().assign(x=[f"{signs[0]}{x}" for x in AMOUNTS])), *FIT, "-o", "m")
    assert "is not in" in shell.error("predict", "m", shell.write(f"x,z\n{signs[1]}5.25,0\n"))


def test_a_lone_dash_is_asked_about(shell):
    clean = draw().assign(x=AMOUNTS * np.resize([1, 1, 0], ROWS))
    written = clean.assign(x=[x or "-" for x in clean.x])
    assert "--na" in shell.error("fit", save(shell, written), *FIT)
    assert_hint_mends(shell, clean, written)


@pytest.mark.parametrize("mark", ["#", "*", " **", "†", " (p)", "[1]", "¹", " [note]"])
@pytest.mark.parametrize("every", [1, 3, ROWS])
def test_marks_are_passed_over(shell, mark, every):
    cells = [f"{x}{mark * (k % every == 0)}" for k, x in enumerate(AMOUNTS)]
    assert_same_model(shell, draw(), draw().assign(x=cells))


@pytest.mark.parametrize("form", ["<{}", "~{}", "{}+", "{} kg"])
@pytest.mark.parametrize("every", [3, ROWS])
def test_a_qualified_number_is_asked_about(shell, form, every):
    cells = [form.format(x) if k % every == 0 else x for k, x in enumerate(AMOUNTS)]
    assert "--na" not in shell.error("fit", save(shell, draw().assign(x=cells)), *FIT)
    assert_hint_mends(shell, draw(), draw().assign(x=cells))


def test_a_stray_magnitude_or_day_is_read_as_its_hint_says(shell):
    clean = draw().assign(x=[1_500_000, *range(20, 79)])
    assert_hint_mends(shell, clean, clean.assign(x=["1.5 M", *clean.x[1:]]))
    clean = draw().assign(x=range(2, 62))
    assert_hint_mends(shell, clean, clean.assign(x=[f"{x} days" if x % 2 else x for x in clean.x]))


@pytest.mark.parametrize(("form", "cell"), [("{}", "5m"), ("CHF {}", "$5"), ("{} kg", "5%")])
def test_new_rows_in_another_unit_get_no_hint_that_would_misread_them(shell, form, cell):
    shell.fit(save(shell, draw().assign(x=AMOUNTS.map(form.format))), *FIT, "-o", "m")
    assert "--read" not in shell.error("predict", "m", shell.write(f"x,z\n{cell},0\n"))


def test_bytes_are_no_billions(shell):
    cells = [f"{k * 15}B" if k % 3 else f"{k}.5{'KM'[k % 2]}" for k in range(ROWS)]
    assert "--read" not in shell.error("fit", save(shell, draw().assign(x=cells)), *FIT)


def test_summaries_on_different_scales_are_not_merged(shell):
    for name, form in (("a", "{} min"), ("b", "1h {}min")):
        table = save(shell, draw().assign(x=[form.format(k) for k in range(ROWS)]))
        shell.output("summarize", table, "--target", "y", "-o", name)
    assert hinted(shell.error("merge", "a", "b", "-o", "both")) == ["--read", "x=duration"]


def test_the_option_does_not_drop_units(shell):
    cells = [f"{x} {['kg', 'g'][k % 2]}" for k, x in enumerate(AMOUNTS)]
    table = save(shell, draw().assign(x=cells))
    assert "another unit" in shell.error("fit", table, *FIT, "--read", "x=number")


def test_numbers_among_many_words_do_not_become_text(shell):
    cells = [f"see {'abcdefg'[k % 7]}" if k % 5 < 2 else x for k, x in enumerate(AMOUNTS)]
    assert 'found "see a"' in shell.error("fit", save(shell, draw().assign(x=cells)), *FIT)


@pytest.mark.parametrize("form", ["Room {}", "P{:03}", "ID{}", "SKU-{}", "{}B", "E1{}.9", "v1.{}"])
def test_names_with_numbers_stay_levels(shell, form):
    found = shell.coefficients(
        save(shell, draw().assign(x=[form.format(k % 6) for k in range(ROWS)])), *FIT
    )
    assert len(found) == 8


def test_a_percentage_without_its_sign_is_named(shell):
    cells = [f"{k}.5" + "%" * (k != 40) for k in range(ROWS)]
    assert "line 42" in shell.error("fit", save(shell, draw().assign(x=cells)), *FIT)


@pytest.mark.parametrize(
    "write",
    [
        lambda h, m, s: f"{h}h {m}m {s}s" if h else f"{m}m {s}s",
        lambda h, m, s: f"PT{h}H{m}M{s}S",
        lambda h, m, s: f"{h} hours, {m} min and {s} sec",
        lambda h, m, s: f"{h}:{m:02}:{s:02}.0" if h else f"{m}:{s:02}.0",
    ],
)
def test_durations_are_seconds(shell, write):
    clean = draw().assign(x=AMOUNTS.astype(int))
    cells = [write(x // 3600, x // 60 % 60, x % 60) for x in clean.x]
    assert_same_model(shell, clean, clean.assign(x=cells))


def test_two_fields_beside_three_are_asked_about(shell):
    clean = draw().assign(x=AMOUNTS.astype(int))
    cells = [f"{x // 3600}:{x // 60 % 60:02}:{x % 60:02}".removeprefix("0:") for x in clean.x]
    assert_hint_mends(shell, clean, clean.assign(x=cells), "mm:ss")


@pytest.mark.parametrize(("mark", "scale"), [("comma", 1e-3), ("point", 1)])
def test_a_column_has_its_own_decimal_mark(shell, mark, scale):
    whole = draw().assign(
        x=AMOUNTS.astype(int) + 1000, z=np.arange(ROWS) % 7, y=np.arange(ROWS) % 9
    )
    clean = whole.assign(x=whole.x * scale)
    table = save(shell, whole.assign(x=whole.x.map("{:,}".format)))
    flags = hinted(shell.error("fit", table, *FIT), mark)
    expected = shell.coefficients(save(shell, clean, "clean.csv"), *FIT, "-o", "clean")
    assert shell.coefficients(table, *FIT, *flags, "-o", "m") == pytest.approx(expected)
    assert_allclose(shell.predict("m", table), shell.predict("clean", "clean.csv"))


@pytest.mark.parametrize("how", ["numbr", "%d/%m", "%Y-%k", "number from 1900", ""])
def test_an_unknown_way_is_refused(shell, how):
    assert "is no way to read" in shell.error(
        "fit", save(shell, draw()), *FIT, "--read", f"x={how}"
    )


def test_python_takes_the_option_and_names_it(tmp_path):
    clean = draw()
    written = clean.assign(x=[f"<{x}" if k == 7 else str(x) for k, x in enumerate(clean.x)])
    with pytest.raises(ValueError, match=re.escape('read={"x": "number"}')):
        ridgeback.fit(written, "y")
    ridgeback.fit(written, "y", read={"x": "number"}).save(tmp_path / "m")
    plain = ridgeback.fit(clean, "y")
    assert_allclose(ridgeback.load(tmp_path / "m").predict(written), plain.predict(clean))
    assert_allclose(plain.predict(written, read={"x": "number"}), plain.predict(clean))


REGIONS = np.resize(np.array(["AS", "EU", "NA", None], object), ROWS)


@pytest.mark.parametrize("dtype", ["category", "string"])
def test_a_format_with_nulls_is_believed(shell, dtype):
    frame = draw().assign(x=pd.Series(REGIONS, dtype=dtype))
    frame.to_parquet(shell.folder / "t.parquet")
    expected = shell.coefficients(
        save(shell, frame.assign(x=[r and r.replace("NA", "NB") for r in REGIONS])), *FIT
    )
    expected["x=NA"] = expected.pop("x=NB")
    assert shell.coefficients("t.parquet", *FIT, "-o", "m") == pytest.approx(expected)
    assert shell.coefficients(save(shell, frame), *FIT, "--read", "x=text") == pytest.approx(
        expected
    )
    assert_allclose(shell.predict("m", "table.csv"), shell.predict("m", "t.parquet"))
    assert ridgeback.fit(frame, "y", lambda_=0.01).coefficients["x=NA"] == pytest.approx(
        expected["x=NA"]
    )
    assert "x=NA" not in shell.coefficients("t.parquet", *FIT, "--na", "NA")


def test_numbers_stored_as_text_still_have_gaps():
    clean = draw().assign(x=AMOUNTS.where(np.arange(ROWS) % 9 > 0))
    written = clean.assign(x=[str(x).replace("nan", "NA") for x in clean.x])
    assert ridgeback.fit(written, "y").coefficients == pytest.approx(
        ridgeback.fit(clean, "y").coefficients
    )


def test_a_level_is_one_however_its_accents_are_stored():
    rng = np.random.default_rng(0)
    letters = [
        chr(c) for c in [*range(0xC0, 0x370), *range(0x1E00, 0x2000), 0x212B, 0xAC01, 0x30AC, 0x958]
    ]
    letters = [c for c in letters if unicodedata.category(c) != "Cn"] + list(
        "aeou\u1100\u1161\u11a8"
    ) * 40
    words = ["w" + "".join(rng.choice(letters, 4)) for _ in range(400)]
    cells = words + [unicodedata.normalize("NFD", word) for word in words]
    frame = pd.DataFrame({"x": cells, "y": rng.normal(size=len(cells))})
    model = ridgeback.fit(frame, "y", alpha=1)
    assert set(model.coefficients) == {"x=" + unicodedata.normalize("NFC", word) for word in words}
    assert_allclose(*model.predict(frame).reshape(2, -1))


def test_a_name_is_found_in_another_case_unless_two_match(shell):
    expected = shell.coefficients(save(shell, draw(), "clean.csv"), *FIT, "-o", "m")
    assert shell.coefficients(save(shell, draw().rename(columns={"y": "Y"})), *FIT) == expected
    upper = save(shell, draw().rename(columns=str.upper))
    assert_allclose(shell.predict("m", upper), shell.predict("m", "clean.csv"))
    both = save(shell, draw().rename(columns={"y": "PRICE", "z": "Price"}))
    assert 'no column "price"' in shell.error("fit", both, "--target", "price")
    shell.fit(save(shell, draw().rename(columns={"z": "X"})), *FIT, "-o", "m")
    assert 'no column "X"' in shell.error("predict", "m", "clean.csv")


@pytest.mark.parametrize(
    ("step", "write"),
    [
        ("MS", lambda day: day.strftime("%Y %b")),
        ("MS", lambda day: f"{day.year}m{day.month}"),
        ("QS", lambda day: f"{day.year}q{day.quarter}"),
        ("QS", lambda day: f"{day.quarter}Q{day:%y}"),
        ("QS", lambda day: f"{day.year}:Q{day.quarter}"),
        ("17D", lambda day: day.strftime("%d%b%y:%H:%M:%S")),
    ],
)
def test_periods_as_statistics_programs_write_them(shell, step, write):
    clean = draw().assign(x=pd.date_range("1992-01-01", periods=ROWS, freq=step))
    assert_same_model(shell, clean, clean.assign(x=clean.x.map(write)))


@pytest.mark.parametrize("form", ["Q{}_{}", "Q{1}.{0}", "SQ{1}-{0}", "{}q{}"])
def test_codes_of_items_are_no_quarters(shell, form):
    items = [form.format(1 + k % 4, 10 + k // 4 % 3) for k in range(ROWS)]
    (encoded,) = [
        entry
        for entry in shell.fit(save(shell, draw().assign(x=items)), *FIT)["table"]["encoded"]
        if entry["column"] == "x"
    ]
    assert encoded["levels"] == 12


def test_square_metres_are_no_months(shell):
    clean = draw().assign(x=1900 + 37 * np.arange(ROWS))
    assert_same_model(shell, clean, clean.assign(x=clean.x.map("{}m2".format)))


@pytest.mark.parametrize("form", ["{} dr", "{} CR", "▲{}"])
@pytest.mark.parametrize("flags", [[], ["--read", "x=number"]])
def test_a_sign_in_letters_is_not_lost(shell, form, flags):
    cells = [form.format(x) if k % 3 == 0 else x for k, x in enumerate(AMOUNTS)]
    message = shell.error("fit", save(shell, draw().assign(x=cells)), *FIT, *flags)
    assert "with a minus" in message
    assert "--read" not in message


def test_an_error_of_a_sheet_is_no_zero(shell):
    table = save(shell, draw().assign(x=["#DIV/0!", *AMOUNTS[1:]]))
    assert "--read" not in shell.error("fit", table, *FIT)
    assert "x is missing" in shell.coefficients(table, *FIT, "--na", "#DIV/0!")


def test_a_row_that_repeats_the_targets_name_is_no_header(shell):
    frame = draw().assign(a=np.resize(["y", "n"], ROWS), b=np.resize(["y", "n", "n"], ROWS))
    assert shell.fit(save(shell, frame), *FIT)["rows"]["used"] == ROWS
