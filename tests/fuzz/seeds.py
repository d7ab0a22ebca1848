"""The inputs that the fuzzers start from. Each function runs in the fuzzer's scratch folder."""

import gzip
import io
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

import ridgeback

FORMULAS = [
    "price ~ area + zip",
    "log(price) ~ s(area, k=4) + C(rooms) + sold - 1",
    "sqrt(price) ~ poly(area, 2) * zip + I(rooms^2) + is.na(age)",
    "price ~ s(area, rooms, k=4) + s(age, k=4):zip + log1p(rooms)",
    'price ~ (area + `age` + Q("rooms"))^2 - area:age + zip/rooms + 0',
    "log1p(price) ~ s(sold, period=365, k=4) + poly(log(area), 2, raw=TRUE)",
    "price ~ . - sold",
    "log10(price + 1) ~ I(area / rooms^0.5) + exp(-abs(age) / 50) + C(floor(area %% 3))",
    "I(1 / price) ~ I(area > 90 & !is.na(age)) * relevel(factor(rooms), ref='2') - (0)",
    "price ~ ifelse(rooms %in% c(1, 2), pmax(area, 80), sin(pi * age)) + I(sold > '2020-06-01')",
]
FITS = [
    "--target price",
    "--target price --target area --per-target --lambda 0.1,1",
    "--target price --features area,zip --lambda 0 --intervals",
    "--target price --features area,rooms --penalty-factor area=0 --intervals",
    "--target price --features area,rooms --poly 2 --lasso",
    "--target price --features area,rooms --splines area --knots 3",
    "--target price --features area,rooms --interactions all",
    "--target price --features area,rooms --fourier all --components 3",
    "--target price --features area,rooms --kernel rbf --components 3",
    "--target price --features area,rooms --kernel poly",
    "--target price --features area,rooms --kernel laplacian",
    "--target zip --classify",
]
FOR_EVERY_USE = [*range(8), 24, 34, 35, 255]  # The second byte of a table's input.


def houses(rows=16, seed=0):
    random = np.random.default_rng(seed)
    area = random.uniform(30, 200, rows).round(1)
    return pd.DataFrame(
        {
            "price": (area * random.lognormal(0, 0.1, rows)).round(2),
            "area": area,
            "rooms": random.integers(1, 5, rows),
            "age": np.where(np.arange(rows) % 5 == 4, np.nan, random.integers(0, 90, rows)),
            "zip": random.choice(["north", "south", "côte d'or"], rows),
            "sold": pd.Timestamp("2024-01-13") + pd.to_timedelta(np.arange(rows) * 17, "D"),
        }
    )


def saved(*arguments):
    subprocess.run(["ridgeback", *arguments, "-o", "saved"], check=True, capture_output=True)
    return Path("saved").read_bytes()


def saved_from_python(thing):
    thing.save("saved")
    return Path("saved").read_bytes()


def write_tables():
    """The files that the fuzzers name."""
    houses().to_csv("houses.csv", index=False)
    new = houses(4, seed=1)
    new.loc[0, ["area", "zip"]] = 1e6, "east"
    new.loc[1, "age"] = np.nan
    new.to_csv("new.csv", index=False)
    Path("houses.rbs").write_bytes(saved("summarize", "houses.csv", "--target", "price"))


def with_uses(files):
    return [
        bytes([first, FOR_EVERY_USE[(5 * k + shift) % len(FOR_EVERY_USE)]]) + content
        for k, (first, content) in enumerate(files)
        for shift in (0, 3, 6, 9)
    ]


def text():
    table = houses(9)
    plain = table.to_csv(index=False)
    dressed = pd.DataFrame(
        {
            "price": [f"${value * 100:,.2f}" for value in table.price],
            "share": [f"{value:.1%}" for value in table.area / 200],
            "loss": [f"({value:,})" for value in table.rooms * 1234],
            "at": table.sold.dt.strftime("%Y-%m-%dT%H:%M:%S.250+01:00"),
            "day": table.sold.dt.strftime("%d %b %Y"),
            "time": [f"{hour}:30 PM" for hour in table.rooms],
            "note": ['a "b"', "two\nlines", "N/A", "TRUE", "false", "-", "1e400", "", "inf"],
        }
    )
    forms = [
        plain,
        table.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", lineterminator="\r\n"),
        table.to_csv(sep="\t", index=False, quoting=1, date_format="%m/%d/%Y"),
        table.to_csv(index=False, header=False, float_format="%.18e"),
        table.to_string(),
        f"Sales\n\n# in thousands\n{plain}Total,{table.price.sum():.2f},,,,\n\nSource: a survey\n",
        "\ufeffsep=|\n" + table.to_csv(sep="|", index=False) + table.to_csv(sep="|", index=False),
        "price,area\n(EUR),m2\n-----\n" + table.iloc[:, :2].to_csv(index=False, header=False),
        dressed.to_csv(index=False),
    ]
    files = [form.encode() for form in forms]
    files += [plain.encode("utf-16"), gzip.compress(plain.encode(), mtime=0)]
    return with_uses([(0, content) for content in files])


def npy():
    table = houses(6)
    numbers = table.iloc[:, :3].to_numpy()
    arrays = [numbers.astype(kind) for kind in ("<f8", ">f4", "<f2", "<i8", ">u2", "u1", "?")]
    arrays += [
        np.asfortranarray(numbers),
        numbers[:, 0],
        numbers.astype("U6"),
        numbers.astype("S6"),
    ]
    for times in (["M8[ns]", "m8[s]"], ["M8[Y]", ">M8[D]"], ["M8[M]", "m8[W]"]):
        fields = list(zip(["y", "é", "a", "b", "c"], ["f8", "U2", "i1", *times], strict=True))
        rows = [(k * k, "ab"[k % 2], k % 3, 50 * k, -k) for k in range(6)]
        arrays.append(np.array(rows, np.dtype(fields, align=True)))
    files = []
    for array in arrays:
        np.save(stream := io.BytesIO(), array)
        header, values = stream.getvalue()[10:].split(b"\n", 1)
        files.append((1, header.rstrip() + b"\n" + values))
    return with_uses([*files, (0, stream.getvalue())])


def svmlight():
    rows = houses(8).iloc[:, :3].to_numpy()
    forms = ["{} 1:{} 7:{}\n", "{:.0f} qid:3 5:{:e} 0:{:+} # note\r\n", "{} {:.0f}:{}\n? 2:1\n\n"]
    files = ["".join(form.format(*row) for row in rows).encode() for form in forms]
    files.append(
        ("1 " + " ".join(f"{k}:1" for k in range(300)) + "\n2 1:2\n3 4:1\n0\n" * 4).encode()
    )
    return with_uses([(first, content) for first in (0, 250) for content in files])


def model():
    files = [saved("fit", "houses.csv", *flags.split()) for flags in FITS]
    files += [saved("fit", "houses.csv", "--formula", formula) for formula in FORMULAS]
    table = houses()
    x, y = table[["area", "rooms"]], table.price
    labels = np.column_stack([y > 100, table.rooms > 2])
    estimators = [
        ridgeback.Ridge().fit(x.to_numpy(np.float32), y),
        ridgeback.RidgeCV(feature_groups=["a", "b"]).fit(x, y),
        ridgeback.RidgeClassifierCV().fit(x, labels),
        ridgeback.KernelRidge(kernel="linear").fit(x, y),
    ]
    return files + [saved_from_python(estimator) for estimator in estimators]


def summary():
    odd = houses(seed=2).assign(empty=np.nan, same=1, name=[f"lot {k}" for k in range(16)])
    odd.to_csv("odd.csv")
    choices = [
        "houses.csv --target price",
        "houses.csv --target price --features area,rooms",
        "houses.csv --target price --target area --weights rooms --missing drop",
        "houses.csv --target price --categorical rooms",
        "odd.csv --target price",
    ]
    files = [saved("summarize", *flags.split()) for flags in choices]
    x = houses().iloc[:, :3].to_numpy()
    return [*files, saved_from_python(ridgeback.Summary().update(x[:, 1:], x[:, 0]))]


def formula():
    return [bytes([use]) + formula.encode() for formula in FORMULAS for use in (0, 1, 99)]
