import os
import subprocess
import sys

FIT = "import ridgeback; ridgeback.Ridge(device='cuda').fit([[0.0], [1.0]], [0.0, 1.0])"


def test_asking_for_an_absent_card_says_what_is_missing():
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    run = subprocess.run([sys.executable, "-c", FIT], env=hidden, capture_output=True, text=True)
    assert "RuntimeError: the device cuda was asked for, but" in run.stderr
    assert "use the device cpu" in run.stderr
