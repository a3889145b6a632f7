"""Keeps users' text harmless, and passwords out of sight, in what dimsweep writes."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_PASSWORD_OPTION = re.compile(r"(?<=[?&]password=)[^&\s]*")
_FORMULA = re.compile(r"(?![-+]?\d*\.?\d+(e[-+]?\d+)?$)\s*[-=+@\t\r]")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    # At the start of a row these would be read as part of the line break before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


def without_passwords(text: str) -> str:
    return _PASSWORD_OPTION.sub("***", _CREDENTIALS.sub("", text))


def printable(text: str) -> str:
    """Without the control characters that would drive a terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def spreadsheet_cell(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def csv_text(rows: Iterable[Iterable[Any]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(
        map(spreadsheet_cell, row) for row in rows
    )
    return text.getvalue()


def markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$&~#!]", r"\\\g<0>", " ".join(text.splitlines()))


def latex(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return _LATEX.get(match[0], f"\\{match[0]}")

    return re.sub(r"[\\&%$#_{}~^<>|\[\]*±]", escape, " ".join(text.splitlines()))
