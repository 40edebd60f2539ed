"""Words and numbers for readers. Users' text stays text, wherever it is shown."""

import math
import unicodedata

_UTILITY = {
    "warehouse": "goals reached",
    "taxi": "deliveries",
    "apples": "apples",
    "cleanup": "apples",
    "harvest": "apples",
    "spread": "reward",
}
_LATEX = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: "{" + character + "}" for character in "[]*"}  # or a row's `\\` would take them as its own
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def printable(text: str) -> str:
    """One line, with no control character that a terminal would obey."""
    return "".join(" " if unicodedata.category(each) in ("Cc", "Cf", "Zl", "Zp") else each for each in text)


def for_latex(text: str) -> str:
    return printable(text).translate(_LATEX)


def number(value: float) -> str:
    """Whole numbers in full, and others to three figures."""
    if math.isnan(value):
        return "?"
    return f"{value:,.0f}" if abs(value) >= 100 or value % 1 == 0 else f"{value:.3g}"


def utility_name(world: str, has_orders: bool) -> str:
    return "orders done" if has_orders else _UTILITY.get(world, "utility")


def counted(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"
