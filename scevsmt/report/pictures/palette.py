"""What all pictures share. The colours differ in lightness too, so they survive printing in grey."""

from typing import Any

from ..wording import clipped, one_line
from .sweeps import Outcome

ROUNDED_FROM = 1_000_000
INK, BLUE, RED, GREY = "#1f2328", "#1f5fa8", "#c9302c", "#8c959f"
PALE_BLUE, PALE_RED = "#dbe9f7", "#fbe3e1"
OUTCOMES = {
    Outcome.HOLDS: "#b9d5ef",
    Outcome.FAILS: RED,
    Outcome.WEAK: "#e69f00",
    Outcome.EXCLUDED: "#eeeeee",
    Outcome.UNFINISHED: "#6e7781",
}
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.monospace": ["DejaVu Sans Mono", "Menlo"],
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.unicode_minus": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.4,
    "savefig.dpi": 160,
    # A `$` in a name is text, and text stays text in the file.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "scevsmt",
}


def label(text: str, limit: int = 56) -> str:
    return clipped(one_line(text), limit)


def _raised(exponent: int) -> str:
    return str(exponent).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))


def number(value: int) -> str:
    """A long number as its distance from a power of two, or else rounded."""
    size = abs(value)
    if size < ROUNDED_FROM:
        return str(value)
    power = (size + size // 2).bit_length() - 1
    rest = value - (1 << power) * (1 if value > 0 else -1)
    if abs(rest) >= 10_000:
        digits, exponent = f"{value:.2e}".split("e+")
        return f"{digits.rstrip('0').rstrip('.')}\u00d710{_raised(int(exponent))}"
    return f"{'-' * (value < 0)}2{_raised(power)}" + f"{rest:+}" * bool(rest)
