"""From Python's values to those that a report's scripts read."""

import base64
import json
import zlib
from typing import Any

from graftwood._types import Integers
from graftwood._wording import one_line, shortened

Json = dict[str, Any]

CELL_WIDTH = 60
TEXT_WIDTH = 500


def as_json(value: object) -> str:
    """JSON that can neither end the script element that holds it, nor open a comment in it."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def brief(text: str, width: int = CELL_WIDTH) -> str:
    return shortened(one_line(text), width)


def packed(values: Integers) -> str:
    """Little-endian 32-bit integers, deflated and in base64."""
    return base64.b64encode(zlib.compress(values.astype("<i4").tobytes())).decode()
