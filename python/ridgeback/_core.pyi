# The compiled module mirrors include/ridgeback/.
from typing import Any

def __getattr__(name: str) -> Any: ...
