"""The saved model, against the safetensors package and docs/model-format.md."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_allclose, assert_array_equal

from ridgeback import Ridge

VERSION_1 = Path(__file__).parent / "models/version-1.rbm"  # u = 1 + 2a + 3b², v = a − b


def parts(file=VERSION_1):
    with safetensors.safe_open(file, "numpy") as content:
        return safetensors.numpy.load_file(file), content.metadata()


def rewritten(**changes):
    """The kept model with some entries replaced or removed, under a checksum that matches."""
    tensors, metadata = parts()
    entries = sorted((tensors | metadata | changes | {"crc32": None}).items())
    metadata = {key: value for key, value in entries if isinstance(value, str)}
    tensors = {key: value for key, value in entries if isinstance(value, np.ndarray)}
    content = "".join(metadata.values()).encode() + b"".join(t.tobytes() for t in tensors.values())
    return safetensors.numpy.save(tensors, metadata | {"crc32": str(zlib.crc32(content))})


def with_header(text, data=b""):
    return struct.pack("<Q", len(text)) + text.encode() + data


def with_entry(**changes):
    content = VERSION_1.read_bytes()
    end = 8 + struct.unpack_from("<Q", content)[0]
    header = json.loads(content[8:end])
    header["coefficients"] |= changes
    return with_header(json.dumps(header), content[end:])


def test_safetensors_reads_a_saved_model(shell):
    table = shell.write("a,b,y\n0,0,1\n1,0,3\n0,1,11\n2,3,30\n")
    (target,) = shell.fit(table, "--target", "y", "--lambda", 0.5, "-o", "m")["targets"]
    tensors, metadata = parts(shell.folder / "m")
    assert_array_equal(tensors["coefficients"], [list(target["coefficients"].values())])
    assert_array_equal(tensors["intercepts"], [target["intercept"]])
    assert (tensors["lambdas"], tensors["alphas"]) == (0.5, 2)
    assert json.loads(metadata["feature_names"]) == ["a", "b"]
    assert metadata["format_version"] == "1"


def test_version_1_still_loads_as_kept_and_as_rewritten_by_safetensors(shell):
    floats = parts()[0]["coefficients"].astype(np.float32)
    for content in (VERSION_1.read_bytes(), rewritten(), rewritten(coefficients=floats)):
        predictions = shell.predict(shell.write(content, "m"), "-", input="b,a\n2,5\n")
        assert_allclose(predictions, [[23, 3]])


def test_float_model_from_python(shell):
    x = np.random.default_rng(0).normal(size=(20, 2)).astype(np.float32)
    model = Ridge().fit(x, x**2)
    model.save(shell.folder / "m")
    table = shell.table({"p": x[:, 0], "q": x[:, 1]})
    assert_allclose(shell.predict("m", table), model.predict(x), atol=1e-5)


def test_newer_version_is_refused(shell):
    newer = shell.write(rewritten(format_version="99", coefficients=np.ones(3, np.int8)), "m")
    assert "newer Ridgeback: it has format version 99" in shell.error("show", newer)


DAMAGE = {
    "cut short": lambda: VERSION_1.read_bytes()[:-1],
    "after its last tensor": lambda: VERSION_1.read_bytes() + b"\0",
    "checksum": lambda: VERSION_1.read_bytes().replace(b'\\"a\\"', b'\\"c\\"'),
    "does not begin like": lambda: b"a,b,y\n1,2,3\n",
    "header is not": lambda: with_header("[" * 100_000),
    "format is not": lambda: safetensors.numpy.save({"weight": np.ones(3)}),
    "format_version is not": lambda: rewritten(format_version="1.5"),
    "too large": lambda: with_entry(shape=[2**62, 2**62]),
    "shape is too large": lambda: rewritten(unused=np.ones((0, 2**40))),
    "not whole numbers": lambda: with_entry(shape=[-2, -4]),
    "shape and size disagree": lambda: with_entry(shape=[2, 400]),
    "overlap": lambda: with_entry(data_offsets=[0, 64]),
    "neither F32 nor F64": lambda: with_entry(dtype="I64"),
    "tensor of coefficients": lambda: rewritten(coefficients=np.ones(8)),
    "tensor of intercepts": lambda: rewritten(intercepts=None),
    "for each of 2 targets": lambda: rewritten(intercepts=np.ones(3)),
    "not finite": lambda: rewritten(coefficients=np.full((2, 4), np.nan)),
    "penalty is negative": lambda: rewritten(lambdas=-np.ones(2)),
    "degree is not": lambda: rewritten(degree="0"),
    "do not fit degree 3": lambda: rewritten(degree="3"),
    "1 names for 2 features": lambda: rewritten(feature_names='["a"]'),
    "not a list of strings": lambda: rewritten(target_names="[1, 2]"),
}


@pytest.mark.parametrize("fault", DAMAGE)
def test_damaged_model_is_refused(shell, fault):
    message = shell.error("show", shell.write(DAMAGE[fault](), "m"))
    assert "m is damaged or is not a Ridgeback model" in message
    assert fault in message


def test_model_without_features_is_refused(shell):
    content = rewritten(coefficients=np.ones((2, 0)), feature_names="[]")
    assert "0 × 2 coefficients" in shell.error(
        "predict", shell.write(content, "m"), "-", input="a\n5"
    )


def test_features_that_a_map_only_claims_take_no_memory(shell):
    columns = {"kind": "polynomial", "columns": [0, 1, 2, 3]}
    content = rewritten(
        map=json.dumps({"features": 2**39, "is_kernel": False, "groups": [columns]}),
        degree="1",
        feature_names="[]",
        **{f"map.0.{name}": np.ones((1, 1)) for name in ("degree", "interactions", "powers")},
    )
    assert "which is the limit" in shell.error("show", shell.write(content, "m"))
    assert "549,755,813,888 features" in shell.error("predict", "m", "-", input="a\n5\n")


def test_any_changed_byte_or_lost_ending_is_noticed(shell):
    content = VERSION_1.read_bytes()
    for at in range(0, len(content), 13):
        flipped = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
        for damaged in (flipped, content[:at]):
            shell.error("show", shell.write(damaged, "m"))
