"""The report formats. Each is a module whose ``render(report)`` gives the text in pieces."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sitemapcrawler.audits.report import Report

FORMATS = {
    "text": "terminal",
    "json": "json_report",
    "csv": "csv_report",
    "junit": "junit",
    "sarif": "sarif",
    "html": "html",
}


def render(report: "Report", format: str) -> Iterable[str]:
    """Only the format that is asked for is imported."""
    pieces: Iterable[str] = import_module(f"{__name__}.{FORMATS[format]}").render(report)
    return pieces
