"""Users' text in a picture: drawn as it is written, in whichever installed fonts have it."""

from typing import Any

from matplotlib import font_manager, rcParams

from graftwood._wording import one_line

_PLACEHOLDER_FONT = "Last Resort"


def literal(text: str) -> dict[str, Any]:
    """The properties of a matplotlib `Text` that shows `text`."""
    text = one_line(text)
    # A name such as "cost in $ or US$" is not a formula.
    return {"text": text, "parse_math": False, "usetex": False, "fontfamily": _families(text)}


def _families(text: str) -> list[str]:
    """The usual font families, and after them any that `text` needs."""
    families = list(rcParams["font.family"])
    lacking = _lacking(font_manager.findfont(font_manager.FontProperties()), set(text))
    if not lacking:
        return families
    upright = (font for font in font_manager.fontManager.ttflist if font.style == "normal")
    regular = (font for font in upright if font.weight in (400, "normal"))
    # matplotlib's font of placeholders has every character, so it must come last.
    for font in sorted(regular, key=lambda font: (_PLACEHOLDER_FONT in font.name, font.name)):
        if lacking and (rest := _lacking(font.fname, lacking)) != lacking:
            families.append(font.name)
            lacking = rest
    return families


def _lacking(font_file: str, characters: set[str]) -> set[str]:
    try:
        font = font_manager.get_font(font_file)
    except (OSError, RuntimeError):
        # matplotlib's list is a cache, and may name a font that has since been removed.
        return characters
    return {character for character in characters if not font.get_char_index(ord(character))}
