"""Checks that includes point one way: up the table of folders in docs/architecture.md."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROW = re.compile(r"^\| `((?:include|src|cli|python)/[^`]*)` \|", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')
SUFFIXES = (".cpp", ".hpp", ".cu", ".cuh")


def faults(root: Path) -> Iterator[str]:
    folders = ROW.findall((root / "docs/architecture.md").read_text())

    def layer(file: Path) -> int | None:
        return next((k for k, f in enumerate(folders) if file.is_relative_to(root / f)), None)

    files = (p for top in ("include", "src", "cli", "python") for p in (root / top).rglob("*"))
    for file in sorted(p for p in files if p.suffix in SUFFIXES):
        name, own = file.relative_to(root), layer(file)
        if own is None:
            yield f"{name}: its folder has no row in docs/architecture.md"
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if not (match := INCLUDE.match(line)):
                continue
            places = (base / match[1] for base in (file.parent, root / "src", root / "include"))
            other = next((layer(place.resolve()) for place in places if place.is_file()), None)
            if other is not None and other > own:
                yield (
                    f"{name}:{number}: {folders[own]} may not include {match[1]}, since "
                    f"{folders[other]} comes after it in docs/architecture.md"
                )


if __name__ == "__main__":
    checkout = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
    sys.exit("\n".join(faults(checkout.resolve())) or 0)
