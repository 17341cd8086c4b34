"""The HTML sitemap, for people: the main sections, then every page by title."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import groupby, islice
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import unquote

from sitemapcrawler import urls
from sitemapcrawler.errors import UsageError
from sitemapcrawler.sitemap.write.sorting import Sorter
from sitemapcrawler.sitemap.write.split import first_folder, section_of
from sitemapcrawler.sitemap.write.titles import SiteName, readable, section_headings, sort_key
from sitemapcrawler.sitemap.write.writer import Line, mark
from sitemapcrawler.text import shortened

if TYPE_CHECKING:
    from jinja2 import Template

LINKS_PER_PAGE = 1_000
MAX_MAIN_SECTIONS = 24
MAX_TITLE_LENGTH = 200

# What follows a folder's name in the address of its front page: docs, docs.html, docs/ or docs/index.html.
_FRONT_PAGE = re.compile(r"(?P<folder>[^/?]*?)(?:/|(?:/index|/default)?\.(?:html?|php|aspx?))?")

_Page = tuple[str, str, str, str, str]
"""Its folder's sort key and folder, its title's sort key, its address and its title."""


@dataclass(frozen=True)
class Link:
    url: str
    title: str
    path: str = ""
    """Set when another page has the same title."""


@dataclass(frozen=True)
class MainSection:
    """One of the largest sections, and where its list starts."""

    title: str
    url: str
    count: int


@dataclass(frozen=True)
class LinkGroup:
    """The links of one section that are on one page, or those under one of its headings."""

    title: str
    """Empty for the links before a section's first heading."""
    id: str
    links: list[Link] = field(default_factory=list)
    subgroups: list["LinkGroup"] = field(default_factory=list)
    index: list[Link] = field(default_factory=list)
    """The headings of the whole section, on whichever page they are."""


def load_template(path: Path | None) -> "Template":
    """The user's template, tried on a small site, or else ours."""
    # Imported here, since most runs write no HTML.
    from jinja2 import FileSystemLoader, PackageLoader, StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    if path and not path.is_file():
        raise UsageError(f"--html-template: there is no file {path}.")
    environment = SandboxedEnvironment(
        loader=FileSystemLoader(path.parent, encoding="utf-8-sig") if path else PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    try:
        template = environment.get_template(path.name if path else "sitemap.html")
    except Exception as error:
        raise _template_fault(str(path), error) from None
    with HtmlSitemap("https://example.com/") as trial:
        for page in ("", "docs/", "docs/setup"):
            trial.add(Line(f"https://example.com/{page}", b""))
        list(trial.pages(template, iter(["sitemap.html"])))
    return template


def _template_fault(path: str | None, error: Exception) -> UsageError:
    """A template is a user's program, so any exception in it is a fault of the input."""
    place = f"--html-template {path}"
    line = getattr(error, "lineno", None)
    if line:
        place += f", line {line}"
    if isinstance(error, UnicodeError):
        return UsageError(f"{place}: it is not in UTF-8")
    return UsageError(f"{place}: {type(error).__name__}: {error}")


class HtmlSitemap:
    """Takes lines in order of URL.

    The pages go through two sorters, which spill to disk: the site's name is known only after the last
    title, and the order only without that name.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._site = readable(urls.host(root))
        self._site_name = SiteName()
        self._sorters = ExitStack()
        self._by_url = self._sorters.enter_context(Sorter[tuple[str, str]]())
        self._by_title = self._sorters.enter_context(Sorter[_Page]())
        self._last_folder = ""
        self._section_folders = {""}
        """The root, and each folder that has more than one page."""
        self._counts: Counter[str] = Counter()
        self._repeated_titles: set[int] = set()
        self._headings: dict[str, dict[int, str]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._sorters.close()

    def add(self, line: Line) -> None:
        folder = first_folder(line.loc, self._root)
        if folder == self._last_folder:
            self._section_folders.add(folder)
        self._last_folder = folder
        title = readable(line.title)
        if title:
            self._site_name.learn(title)
        self._by_url.add((line.loc, title), len(line.loc) + len(title))

    def pages(self, template: "Template", free_names: Iterator[str]) -> Iterator[tuple[str, bytes, int]]:
        """Each file's name, content and count of links."""
        self._sort_by_section_and_title()
        total = self._counts.total()
        names = list(islice(free_names, ceil(total / LINKS_PER_PAGE)))
        shared = {"site": self._site, "root": self._root, "total": total, "files": names}
        sections = self._outline(names)
        pages = enumerate(self._by_title)
        for number, name in enumerate(names, 1):
            by_folder = groupby(islice(pages, LINKS_PER_PAGE), _folder_of)
            groups = [self._group(folder, found, names) for folder, found in by_folder]
            links = [link for group in groups for link in group.links]
            try:
                page = template.render(shared, number=number, sections=sections, groups=groups, links=links)
            except Exception as error:
                raise _template_fault(template.filename, error) from None
            yield name, f"{mark(name)}\n{page}".encode(errors="replace"), len(links)

    def _sort_by_section_and_title(self) -> None:
        # Hashes, since a million titles would not fit in memory.
        seen_titles: set[int] = set()
        for loc, full_title in self._by_url:
            title = self._site_name.remove_from(full_title) or self._path(loc).lstrip("/") or self._site
            title = shortened(title, MAX_TITLE_LENGTH)
            title_hash = hash(title.casefold())
            if title_hash in seen_titles:
                self._repeated_titles.add(title_hash)
            seen_titles.add(title_hash)
            folder, is_front_page = self._section_of(loc)
            self._counts[folder] += 1
            title_key = "" if is_front_page else sort_key(title) or title
            page = sort_key(unquote(folder)), folder, title_key, loc, title
            self._by_title.add(page, len(loc) + 2 * len(title))

    def _section_of(self, loc: str) -> tuple[str, bool]:
        """The section's folder, and whether this is its front page."""
        front_page = _FRONT_PAGE.fullmatch(loc[len(self._root) :])
        if front_page and front_page["folder"] in self._section_folders:
            return front_page["folder"], True
        if front_page and front_page["folder"] == "index":
            return "", True
        folder = first_folder(loc, self._root)
        if folder in self._section_folders:
            return folder, False
        return "", False

    def _outline(self, names: list[str]) -> list[MainSection]:
        """Find the headings of every section, and give the largest sections."""
        largest = dict(self._counts.most_common(MAX_MAIN_SECTIONS))
        sections, start = [], 0
        for folder, pages in groupby(enumerate(self._by_title.preview()), _folder_of):
            count = self._counts[folder]
            links = ((position, title, key) for position, (_, _, key, _, title) in pages if key)
            self._headings[folder] = section_headings(links, count)
            if folder in largest:
                url = f"{names[start // LINKS_PER_PAGE]}#{_anchor(folder)}"
                sections.append(MainSection(_section_title(folder), url, count))
            start += count
        return sections

    def _group(self, folder: str, pages: Iterable[tuple[int, _Page]], names: list[str]) -> LinkGroup:
        headings = self._headings[folder]
        subgroups: list[LinkGroup] = []
        for position, (*_, loc, title) in pages:
            if position in headings or not subgroups:
                subgroups.append(LinkGroup(headings.get(position, ""), f"from-{position + 1}"))
            path = ""
            if hash(title.casefold()) in self._repeated_titles:
                path = self._path(loc)
            subgroups[-1].links.append(Link(loc, title, path))
        links = [link for subgroup in subgroups for link in subgroup.links]
        index = [
            Link(f"{names[position // LINKS_PER_PAGE]}#from-{position + 1}", heading)
            for position, heading in headings.items()
        ]
        return LinkGroup(_section_title(folder), _anchor(folder), links, subgroups, index)

    def _path(self, loc: str) -> str:
        return "/" + readable(unquote(loc[len(self._root) :]))


def _folder_of(numbered: tuple[int, _Page]) -> str:
    _, (_, folder, *_) = numbered
    return folder


def _section_title(folder: str) -> str:
    words = (
        shortened(readable(re.sub("[-_]", " ", unquote(folder))), MAX_TITLE_LENGTH) or folder or "main pages"
    )
    return words[0].upper() + words[1:]


def _anchor(folder: str) -> str:
    if not folder:
        return "main-pages"
    return f"in-{section_of(folder)}"
