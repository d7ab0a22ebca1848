"""Data with the traits that real data has and normal draws lack."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage, sparse

EMBEDDINGS = Path(__file__).resolve().parents[2] / "shared/data/real/embeddings.npz"


def embeddings():
    """Sentence embeddings in float, with two columns near 1e-33, and their 17 labels."""
    with np.load(EMBEDDINGS) as stored:
        return stored["X"], np.array([label.partition(".")[0] for label in stored["y"]])


def business(rng, rows=2000, revenue=2e11):
    """X and y. X has a revenue, a rate, an age, and full indicators of 3 sectors and 12 regions."""
    numbers = np.column_stack(
        [
            np.rint(revenue * np.exp(1.5 * rng.normal(size=rows))),
            rng.integers(1000, size=rows) / 1e4,
            rng.integers(18, 80, size=rows),
        ]
    )
    indicators = np.hstack([np.eye(levels)[rng.choice(levels, rows)] for levels in (3, 12)])
    y = numbers @ (1 / numbers.std(axis=0)) + indicators @ rng.normal(size=15)
    return np.hstack([numbers, indicators]), y + rng.normal(size=rows)


def encoding(rng, rows=300, widths=(10, 10, 5), targets=3, smoothing=2.0, delays=4):
    """X and Y in float, and each column's band. X has smooth signals at several delays."""
    signals = np.hstack(
        [rng.normal(size=(rows + delays, k)) @ rng.normal(size=(k, k)) for k in widths]
    )
    signals = ndimage.gaussian_filter1d(signals, smoothing, axis=0)
    signals /= signals.std(axis=0)
    X = np.hstack([signals[delay : delay + rows] for delay in range(delays)])
    bands = np.tile(np.repeat(np.arange(len(widths)), widths), delays)
    strengths = rng.exponential(size=(len(widths), targets)) ** 2
    truth = X @ (strengths[bands] * rng.normal(size=(len(bands), targets)))
    noise = rng.normal(size=truth.shape)
    for row in range(1, rows):  # Each row's noise carries over to the next.
        noise[row] += 0.4 * noise[row - 1]
    return X.astype(np.float32), (truth / truth.std(axis=0) + 2 * noise).astype(np.float32), bands


def genotypes(rng, rows=60, markers=300, founders=12):
    """Linked allele counts in int8, three covariates, and a trait that both affect."""
    haplotypes = rng.random((founders, markers)) < rng.beta(0.6, 1.2, markers)
    # A strand copies one founder until it crosses over to another.
    segments = np.cumsum(rng.random((2, rows, markers)) < 0.02, axis=2)
    copied = np.take_along_axis(rng.choice(founders, (2, rows, markers + 1)), segments, axis=2)
    counts = haplotypes[copied, np.arange(markers)].sum(axis=0, dtype=np.int8)
    covariates = np.column_stack([rng.choice(2, (rows, 2)), rng.normal(50, 10, rows)])
    merit = counts @ (rng.normal(size=markers) * (rng.random(markers) < 0.2))
    trait = merit / merit.std() + covariates @ [1, -0.5, 0.05] + rng.normal(size=rows)
    return counts, covariates, trait


def documents(rng, rows=80, words=400, classes=4, copies=5):
    """Sparse tf-idf rows of length 1, and labels. The last rows repeat the first."""
    topics = rng.gamma(1, size=(classes, words)) / np.arange(1, words + 1)
    labels = rng.choice(classes, rows - copies)
    counts = rng.multinomial(30, (topics / topics.sum(axis=1, keepdims=True))[labels])
    order = np.arange(rows) % (rows - copies)
    X = counts[order] * (1 + np.log((rows + 1) / (np.count_nonzero(counts[order], axis=0) + 1)))
    return sparse.csr_array(X / np.linalg.norm(X, axis=1, keepdims=True)), labels[order]


def visits(rng, subjects=60, each=10):
    """A table of repeated measurements y. The traits a to e are all that tells subjects apart."""
    people = pd.DataFrame({name: rng.normal(size=subjects).round(3) for name in "abcde"})
    people["y"] = people["a"] + rng.normal(size=subjects)
    table = people.merge(pd.DataFrame({"visit": range(each)}), how="cross")
    table["y"] += table["visit"] / 10 + rng.normal(0, 0.3, len(table))
    return table


def walks(rng, days=1300):
    """A table of a date and unrelated random walks: a to e, and y."""
    columns = {name: np.cumsum(rng.normal(size=days)) for name in "abcdey"}
    return pd.DataFrame({"date": pd.date_range("2020-01-01", periods=days), **columns})


def workers_and_firms(rng, rows=400, workers=40, firms=8, moving=1.0):
    """A table of wages y. In the share `moving` of rows, a worker is away from their own firm."""
    worker, year = rng.choice(workers, rows), rng.choice(20, rows)
    firm = np.where(rng.random(rows) < moving, rng.choice(firms, rows), worker % firms)
    effects = rng.normal(size=workers)[worker] + rng.normal(size=firms)[firm]
    table = pd.DataFrame({"worker": worker, "firm": firm, "year": year})
    table["x1"], table["x2"] = rng.normal(effects), rng.normal(size=rows)
    return table.assign(y=rng.normal(table["x1"] - table["x2"] + effects + year / 10))
