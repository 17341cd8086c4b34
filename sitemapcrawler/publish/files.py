"""Publishing in two steps: stage every file beside its place, then rename them in a safe order."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile

from sitemapcrawler.errors import RefusedError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.folder import OutputFolder, created_folder, opened
from sitemapcrawler.publish.guard import other_site
from sitemapcrawler.publish.parts import XmlFiles
from sitemapcrawler.publish.published import page_of_other_site, published_locations
from sitemapcrawler.publish.robots_line import ROBOTS, WrittenRobots, write_robots
from sitemapcrawler.publish.series import TextFiles, free_names
from sitemapcrawler.publish.state import Layout, PublishState, digest, inheritance_comment, layout_in
from sitemapcrawler.records.summary import PublishedFile
from sitemapcrawler.sitemap.entry import Entry
from sitemapcrawler.sitemap.write.html import HtmlSitemap, load_template
from sitemapcrawler.sitemap.write.names import ENTRY_POINT, TEXT_FILE
from sitemapcrawler.sitemap.write.writer import Limits, Line, line_of
from sitemapcrawler.system.files import remove_file

__all__ = ["Staged", "check_out", "published_locations", "stage", "stage_lines"]

PROBE_BYTES = 8192
"""More than a file system keeps in an inode, so that a full disk shows."""


@dataclass(frozen=True)
class Staged:
    files: tuple[PublishedFile, ...]
    deleted: tuple[str, ...]
    """Our own earlier files that are no longer needed."""
    to_serve: tuple[str, ...]
    """The files to upload, ordered so that each comes before any file that refers to it."""
    warnings: tuple[str, ...]
    memory: str
    """The publish state as JSON. Store it before ``put_in_place``, and pass it to the next ``stage``."""
    _folder: OutputFolder = field(repr=False)

    @property
    def to_upload(self) -> tuple[str, ...]:
        """Those of them that changed."""
        changed = {file.name for file in self.files if file.changed}
        return tuple(name for name in self.to_serve if name in changed)

    def put_in_place(self) -> None:
        """Stopped at any point, this leaves an index whose parts all exist. A dry run does nothing."""
        folder = self._folder
        if folder.dry_run:
            return
        try:
            folder.rename([name for name in folder.files if name not in (ENTRY_POINT, ROBOTS)])
            folder.rename([ENTRY_POINT])
            folder.rename([ROBOTS])
            for name in self.deleted:
                remove_file(folder.path / name)
        except OSError as error:
            raise RefusedError(
                f"Publishing stopped part-way: cannot replace {error.filename2 or error.filename}: "
                f"{error.strerror}. No file in {folder.path} is half-written. Fix that and run again."
            ) from None


def check_out(options: Options) -> None:
    """Find, before any work is done, what would keep the files from being written."""
    if options.html_template:
        load_template(options.html_template)
    with _os_errors_as_refusals(options.out):
        nearest = next(path for path in (options.out, *options.out.parents) if path.exists())
        if not nearest.is_dir():
            raise RefusedError(f"Nothing was published: {nearest} is a file, and --out takes a folder.")
        if not options.dry_run:
            with created_folder(options.out), TemporaryFile(dir=options.out) as probe:
                probe.write(bytes(PROBE_BYTES))
                probe.flush()
                os.fsync(probe.fileno())


def stage(
    entries: Iterable[Entry],
    root: str,
    options: Options,
    now: datetime,
    *,
    memory: str | None = None,
    site_robots: bytes | None = None,
    is_robots_remembered: bool = False,
    inherited: str | None = None,
) -> AbstractContextManager[Staged]:
    """Write the files for these entries, which come sorted by URL and each once, under temporary names.

    ``root`` is the directory URL that the files are served from. ``site_robots`` is the site's own
    robots.txt, empty if it has none, or None if it is unknown or may not be copied.
    ``is_robots_remembered`` says that it could not be read in this run.
    """
    lines = (line_of(entry, now) for entry in entries)
    return stage_lines(
        lines,
        root,
        options,
        now,
        memory=memory,
        site_robots=site_robots,
        is_robots_remembered=is_robots_remembered,
        inherited=inherited,
    )


@contextmanager
def stage_lines(
    lines: Iterable[Line],
    root: str,
    options: Options,
    now: datetime,
    *,
    memory: str | None = None,
    site_robots: bytes | None = None,
    is_robots_remembered: bool = False,
    inherited: str | None = None,
) -> Iterator[Staged]:
    """Like ``stage``, for entries that are already lines of XML."""
    with ExitStack() as stack:
        with _os_errors_as_refusals(options.out):
            folder = stack.enter_context(opened(options.out, root, options.dry_run))
            foreign_page = page_of_other_site(options.out, root)
            if foreign_page:
                folder.warnings.append(other_site(str(options.out), foreign_page))
            before = PublishState.from_json(memory)
            layout, text_files = _write_sitemaps(
                lines, folder, options, now, before.layout or layout_in(folder), inherited
            )
            key = options.indexnow_key
            if key:
                _write_key(folder, key)
            robots = WrittenRobots(before.robots_copies, is_for_upload=False)
            if options.robots == "write":
                robots = write_robots(folder, site_robots, before.robots_copies, is_robots_remembered)
            deleted, old_text_files = _obsolete(folder, before)
        to_serve = [name for name in folder.files if name != ROBOTS or robots.is_for_upload]
        to_serve.sort(key=lambda name: (name == ROBOTS, name == ENTRY_POINT))
        yield Staged(
            files=tuple(sorted(folder.files.values(), key=lambda file: file.name != ENTRY_POINT)),
            deleted=deleted,
            to_serve=tuple(to_serve),
            warnings=tuple(folder.warnings),
            memory=PublishState(
                layout, robots.copies, (*text_files, *old_text_files), before.own_sitemap
            ).to_json(),
            _folder=folder,
        )


def _write_sitemaps(
    lines: Iterable[Line],
    folder: OutputFolder,
    options: Options,
    now: datetime,
    before: Layout,
    inherited: str | None,
) -> tuple[Layout, list[str]]:
    """Every kind from one pass over the lines. Gives the new layout and the text files' digests."""
    xml = XmlFiles(folder, options, now, before)
    text = TextFiles(folder, Limits(options.max_urls_per_file, options.max_bytes_per_file))
    with HtmlSitemap(folder.root) as html:
        if "text" in options.with_:
            lines = _passing_through(text.add, lines)
        if "html" in options.with_:
            lines = _passing_through(html.add, lines)
        xml.write(lines, inheritance_comment(inherited))
        text.flush()
        if "html" in options.with_:
            names = free_names(folder, "sitemap", ".html")
            for name, content, count in html.pages(load_template(options.html_template), names):
                folder.write(name, content, count)
    return xml.layout, text.digests


def _passing_through(add: Callable[[Line], None], lines: Iterable[Line]) -> Iterator[Line]:
    for line in lines:
        add(line)
        yield line


def _write_key(folder: OutputFolder, key: str) -> None:
    name = f"{key}.txt"
    old = folder.read(name) or b""
    folder.write(name, old if old.strip() == key.encode() else key.encode())


def _obsolete(folder: OutputFolder, before: PublishState) -> tuple[tuple[str, ...], list[str]]:
    """The files to delete, and the digests by which a rerun after a crash knows the text files among them."""
    others = sorted(path.name for path in folder.path.glob("sitemap*") if path.name not in folder.files)
    texts = {name: digest(folder.read(name) or b"") for name in filter(TEXT_FILE.fullmatch, others)}
    ours = {name: key for name, key in texts.items() if key in before.text_files}
    return tuple(name for name in others if name in ours or folder.is_ours(name)), list(ours.values())


@contextmanager
def _os_errors_as_refusals(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RefusedError(
            f"Nothing was published: cannot write to {out}: {error.strerror or error}. "
            "Its files are untouched. Free some space, check the permissions, or choose another --out."
        ) from None
