"""The peer of our command: reads a table, fits the model of job.pickle and saves it."""

import importlib
import pickle
import sys
from pathlib import Path

import numpy as np

sys.path, job = pickle.loads(Path("job.pickle").read_bytes())
module, name, settings, targets, weighted, columns = job
file = sys.argv[1]
if file.endswith(".svm"):
    from sklearn.datasets import load_svmlight_file

    X, y = load_svmlight_file(file, n_features=columns, zero_based=True)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # For the lasso.
else:
    if file.endswith(".csv"):
        import polars

        table = polars.read_csv(file).to_numpy()
    else:
        table = np.load(file)
    X, y = table[:, -columns:], table[:, :targets] if targets > 1 else table[:, 0]
weights = {"sample_weight": table[:, targets]} if weighted else {}
model = getattr(importlib.import_module(module), name)(**settings).fit(X, y, **weights)
Path("peer.model").write_bytes(pickle.dumps(model))
