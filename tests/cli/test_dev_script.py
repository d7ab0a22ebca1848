"""./dev on a machine with no conda: a copy in a scratch folder, and a server on 127.0.0.1."""

import functools
import hashlib
import http.server
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOLS = "bash cat chmod cmp cp curl dirname flock mkdir mv nproc rm sha256sum uname"

# Stands in for micromamba: makes an environment whose cmake only talks.
INSTALLER = b"""#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin"
printf '#!/bin/sh\\necho building\\n' >"$2/bin/cmake"
chmod +x "$2/bin/cmake"
echo installed
"""


@pytest.fixture
def served(tmp_path):
    """The file that the server offers, and its address."""
    folder = tmp_path / "served"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder / "micromamba", f"http://127.0.0.1:{server.server_port}/micromamba"
        server.shutdown()


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "a checkout"
    folder.mkdir()
    pinned = hashlib.sha256(INSTALLER).hexdigest()
    (folder / "dev").write_text(re.sub("[0-9a-f]{64}", pinned, (ROOT / "dev").read_text()))
    shutil.copy(ROOT / "environment.yml", folder)
    return folder


@pytest.fixture
def dev(tmp_path, checkout, served):
    tools = tmp_path / "tools"
    tools.mkdir()
    for name in TOOLS.split():
        (tools / name).symlink_to(shutil.which(name) or pytest.skip(f"{name} is absent"))
    return lambda *arguments, **options: subprocess.run(
        ["bash", checkout / "dev", *arguments],
        env={"PATH": str(tools), "MICROMAMBA_URL": served[1]},
        capture_output=True,
        text=True,
        timeout=60,
        **options,
    )


def test_downloads_once_and_passes_input_output_and_status_through(dev, served, checkout):
    served[0].write_bytes(INSTALLER)
    first = dev("exec", "bash", "-c", "cat; exit 7", input="piped")
    assert (first.stdout, first.returncode) == ("piped", 7)
    assert "installed" in first.stderr
    assert "installed" not in dev("exec", "uname").stderr

    served[0].unlink()
    (checkout / "environment.yml").write_text("# Changed.\n")
    assert "installed" in dev("exec", "uname").stderr


@pytest.mark.parametrize(
    ("content", "message"), [(INSTALLER + b"# Tampered.\n", "SHA-256"), (None, "cannot download")]
)
def test_bad_download_is_neither_run_nor_kept(dev, served, checkout, content, message):
    if content:
        served[0].write_bytes(content)
    result = dev("exec", "uname")
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert not (checkout / ".env").exists()
    assert not list((checkout / ".tools").iterdir())
