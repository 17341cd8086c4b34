"""What the reader finds in a file (its kind, its entries as written, its faults), and how it stops."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

FIELDS = ("loc", "lastmod", "changefreq", "priority")
MAX_FAULTS = 200_000


class Kind(StrEnum):
    URLSET = "urlset"
    INDEX = "index"
    TEXT = "text"
    RSS = "rss"
    ATOM = "atom"
    TABLE = "table"


@dataclass(slots=True, eq=False)
class Element:
    """An XML element. A misspelt namespace of the protocol or an extension is already put right."""

    namespace: str
    name: str
    line: int
    text: str = ""
    """What comes before the first child, with no white space around it."""
    attributes: dict[str, str] = field(default_factory=dict)
    """One with a prefix is named ``{namespace}name``."""
    children: list["Element"] = field(default_factory=list)
    tail: str = ""
    """The text between its end tag and the next tag."""

    def find_all(self, name: str) -> list["Element"]:
        return [child for child in self.children if child.name == name and child.namespace == self.namespace]

    def find(self, name: str) -> "Element | None":
        return next(iter(self.find_all(name)), None)

    def text_of(self, name: str) -> str:
        child = self.find(name)
        return child.text if child else ""


@dataclass(slots=True)
class Record:
    """One entry, with its values as written. Not frozen, because that is slower to make."""

    line: int
    loc: str | None
    lastmod: str | None = None
    changefreq: str | None = None
    priority: str | None = None
    offsets: Mapping[str, int] = field(default_factory=dict)
    """How many lines below the entry's own each field is."""
    extensions: tuple[Element, ...] = ()

    def line_of(self, name: str) -> int:
        return self.line + self.offsets.get(name, 0)


@dataclass(frozen=True, slots=True)
class Fault:
    code: str
    """One of the audit's codes."""
    line: int | None
    message: str
    loc: str | None = None
    final: bool = False
    """Reading ended here, so entries may be missing."""
    refusal: bool = False
    """It ended because of one of the reader's own limits."""


Event = Kind | Record | Fault


class LimitError(Exception):
    """The file passed a limit of the reader. ``read`` gives this to its caller as a last fault."""

    def __init__(self, line: int | None, what: str, code: str = "file-too-large") -> None:
        self.fault = Fault(code, line, f"Reading stopped: {what}.", final=True, refusal=True)


class Faults:
    def __init__(self) -> None:
        self.pending: list[Fault] = []
        self.codes: set[str] = set()
        self.ended = False
        """Whether a fault has already explained why the file gives no more."""
        self._count = 0
        self._said: set[str] = set()

    def add(self, code: str, line: int | None, message: str, final: bool = False) -> None:
        self._count += 1
        if self._count > MAX_FAULTS:
            raise LimitError(line, f"the file has over {MAX_FAULTS:,} faults", "xml-malformed")
        fault = Fault(code, line, message, final=final)
        last = self.pending[-1] if self.pending else None
        # Mistakes in the markup of one entry's line tend to follow from the first.
        follows = last and (last.code, last.line) == (code, line) and code == "xml-malformed" and not final
        if fault != last and not follows:
            self.pending.append(fault)
        self.codes.add(code)
        self.ended |= final

    def once(self, code: str, line: int | None, message: str) -> None:
        """A fault that has one cause, however often it shows."""
        if message not in self._said:
            self._said.add(message)
            self.add(code, line, message)

    def malformed(self, line: int, message: str) -> None:
        self.add("xml-malformed", line, message)

    def take(self, loc: str | None = None, since: int = 0) -> list[Fault]:
        """The faults not yet handed on. Those from line ``since`` belong to the entry with this ``loc``."""
        taken, self.pending = self.pending, []
        for index, fault in enumerate(taken):
            if fault.code in _OF_AN_ENTRY and (fault.line or 0) >= since:
                taken[index] = replace(fault, loc=loc)
        return taken


_OF_AN_ENTRY = ("xml-malformed", "element-unknown", "element-repeated", "element-order")
