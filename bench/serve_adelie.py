"""adelie's lasso path at its default tolerance. served_peers.py describes the exchange."""

import os
import sys

import adelie
import numpy as np

X = np.fromfile("X.bin").reshape(-1, int(sys.argv[1])).T
y, alphas = np.fromfile("y.bin"), np.fromfile("alphas.bin")
threads = len(os.sched_getaffinity(0))
state = None
print("done", flush=True)
for request in sys.stdin:
    if state is not None and request.strip() == "save":
        state.betas.toarray().tofile("path.bin")
    else:
        state = adelie.grpnet(
            X,
            adelie.glm.gaussian(y),
            lmda_path=alphas,
            early_exit=False,
            n_threads=threads,
            progress_bar=False,
        )
    print("done", flush=True)
