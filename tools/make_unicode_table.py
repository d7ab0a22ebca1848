"""Writes src/table/cells/unicode_table.inc from Python's Unicode Character Database."""

import sys
import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path


def array(kind: str, name: str, entries: Sequence[tuple[int, ...]]) -> str:
    items = " ".join("{" + ",".join(map(str, entry)) + "}," for entry in entries)
    lines = textwrap.fill(items, 100)
    return f"constexpr std::array<{kind}, {len(entries)}> {name}{{{{\n{lines}\n}}}};\n"


def main() -> None:
    pairs, classes = [], []
    for code in range(sys.maxunicode + 1):
        parts = unicodedata.decomposition(chr(code)).split()
        if parts and not parts[0].startswith("<") and "CJK" not in unicodedata.name(chr(code)):
            first, second = [*(int(part, 16) for part in parts), 0][:2]
            pairs.append((code, first, second, int(unicodedata.is_normalized("NFC", chr(code)))))
    for rank, run in groupby(range(sys.maxunicode + 1), lambda c: unicodedata.combining(chr(c))):
        if rank > 0:
            codes = list(run)
            classes.append((codes[0], codes[-1], rank))
    Path(__file__).parents[1].joinpath("src/table/cells/unicode_table.inc").write_text(
        f"// From the Unicode Character Database {unicodedata.unidata_version}, © Unicode, Inc.\n"
        "// tools/make_unicode_table.py writes this file.\n"
        + array("Decomposition", "decompositions", pairs)
        + array("Marks", "marks", classes)
    )


if __name__ == "__main__":
    main()
