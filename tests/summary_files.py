"""For the tests that damage a summary's file on purpose."""

import json
import struct
import zlib


def rewrite(header, body):
    """A file with a checksum that fits."""
    metadata = header["__metadata__"]
    values = [value.encode() for key, value in sorted(metadata.items()) if key != "crc32"]
    tensors = [body[slice(*header[n]["data_offsets"])] for n in sorted(header) if n[0] != "_"]
    metadata["crc32"] = str(zlib.crc32(b"".join(values + tensors)))
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + body
