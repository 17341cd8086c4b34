"""What becomes of robots.txt, in ``--out`` and at an upload's destination.

A file that is there only gains our ``Sitemap:`` line. A new one could hide rules that an application
generates, so it is made only for a site that has none, or as a copy in a folder that is no web root.
Files are handled as bytes, so that their other lines stay intact.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Collection
from dataclasses import dataclass

from sitemapcrawler import urls
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.folder import OutputFolder
from sitemapcrawler.publish.published import ORIGINAL, digest
from sitemapcrawler.sitemap.write.split import ENTRY_POINT

ROBOTS = "robots.txt"

# What file managers and git leave in any folder.
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini", ".gitkeep")
_SITEMAP_LINE = re.compile(rb"(?i)\s*sitemap\s*:\s*([^\s#]+)\s*(?:#.*)?")
_LINE_END = re.compile(rb"\r\n|\r|\n")
# Compressed data and UTF-16 have control characters, and a word processor saves RTF or HTML.
_NOT_PLAIN_TEXT = re.compile(rb"[\x00-\x08\x0e-\x19\x1b-\x1f]|\A\s*(?:\{\\rtf|<)")
_REPEATED_START = re.compile(rb"(?s)\A(.+?\n)[\r\n]{0,4}(?=\1)")


@dataclass(frozen=True)
class SiteRobots:
    """What a run knows of the robots.txt that the site serves. By default, nothing."""

    content: bytes | None = None
    is_fresh: bool = False
    """``content`` is from this run, and not remembered from an earlier one."""
    is_absent: bool = False
    """The site has none, and no earlier run read one."""


@dataclass(frozen=True)
class WrittenRobots:
    copies: tuple[str, ...] | None
    """The digests of our own file before and after this run, since a crash may leave either."""
    is_to_serve: bool = False
    """Whether the file in ``--out`` can go to the site with no rule lost or hidden."""


def _is_our_line(line: bytes, sitemap: str) -> bool:
    named = _SITEMAP_LINE.fullmatch(line)
    return named is not None and urls.absolute(named[1].decode(errors="replace")) == sitemap


def _lines(content: bytes | None) -> list[bytes]:
    return (content or b"").removeprefix(BOM_UTF8).splitlines()


def names_sitemap(content: bytes | None, sitemap: str) -> bool:
    return any(_is_our_line(line, sitemap) for line in _lines(content))


def has_rules(content: bytes | None, sitemap: str) -> bool:
    """Whether it has more than comments and our line. Cloudflare gives comments to a site with no file."""
    return any(
        line.partition(b"#")[0].strip() and not _is_our_line(line, sitemap) for line in _lines(content)
    )


def with_line(content: bytes, sitemap: str) -> bytes:
    """The file with a line for this sitemap at its end, unless it has one or is not plain text."""
    if names_sitemap(content, sitemap) or _NOT_PLAIN_TEXT.search(content):
        return content
    text = content.removeprefix(BOM_UTF8)
    first_line_end = _LINE_END.search(text)
    line_end = first_line_end[0] if first_line_end else b"\n"
    if text and not text.endswith((b"\r", b"\n")):
        content += line_end
    return content + f"Sitemap: {sitemap}".encode() + line_end


def line_to_add(site: SiteRobots, sitemap: str) -> list[str]:
    """The warning for a run that cannot put the line in place itself."""
    if names_sitemap(site.content, sitemap):
        return []
    return [
        "So that search engines find the sitemap, add this line to the site's robots.txt, or to the "
        f"settings of whatever generates it: Sitemap: {sitemap}"
    ]


def left_alone(content: bytes, where: str, site: SiteRobots, sitemap: str) -> list[str]:
    """The warning for a file that ``with_line`` could not add the line to."""
    if names_sitemap(content, sitemap) or names_sitemap(site.content, sitemap):
        return []
    return [
        f"{where} is not plain text in UTF-8, so it is left alone. It may be gzipped, or in UTF-16. "
        f"Add this line to it yourself: Sitemap: {sitemap}"
    ]


def write_robots(
    folder: OutputFolder,
    options: Options,
    site: SiteRobots,
    copies: tuple[str, ...] | None,
    deleted: Collection[str],
) -> WrittenRobots:
    """``copies`` is what the last run's ``WrittenRobots`` had, or None if that is unknown."""
    if options.robots != "write":
        return WrittenRobots(copies)
    outputs = (path.name for path in (options.report, options.export) if path)
    ours = {*folder.files, *deleted, *outputs, ROBOTS, ORIGINAL, *_LITTER}
    # Our temporary files and the lock have our name in theirs.
    holds_only_ours = all(
        path.name in ours or ".sitemapcrawler-" in path.name for path in folder.path.glob("*")
    )
    written = _write(folder, site, copies, holds_only_ours)
    # A copy is for the owner to put on the site by hand. An upload says for itself what is left to do.
    is_stranded = ROBOTS not in folder.files or (options.after_publish and not written.is_to_serve)
    if is_stranded and not options.upload:
        folder.warnings += line_to_add(site, folder.root + ENTRY_POINT)
    return written


def _write(
    folder: OutputFolder, site: SiteRobots, copies: tuple[str, ...] | None, holds_only_ours: bool
) -> WrittenRobots:
    sitemap, path = folder.root + ENTRY_POINT, folder.path / ROBOTS
    old = folder.read(ROBOTS)
    if old is None and not (site.is_absent or holds_only_ours):
        return WrittenRobots(None)
    if old is not None and not _is_ours(old, site, copies, sitemap):
        new = with_line(old, sitemap)
        folder.write(ROBOTS, new)
        folder.warnings += left_alone(new, str(path), site, sitemap)
        return WrittenRobots(copies if site.content is None else (), is_to_serve=True)
    # A 404, or rules that are only remembered, must take no rule out of the copy.
    is_refreshed = holds_only_ours and site.is_fresh and has_rules(site.content, sitemap)
    if old is None or is_refreshed:
        new = _copy(site.content, old, sitemap)
    else:
        new = with_line(old, sitemap)
    folder.write(ROBOTS, new)
    if has_rules(new, sitemap) and not holds_only_ours:
        folder.warnings.append(
            f"{path} is a copy that an earlier run made. In a web root it hides the robots.txt that the site "
            f"generates. Delete it, and give the site's settings this line: Sitemap: {sitemap}"
        )
    elif site.content is None and not has_rules(new, sitemap):
        folder.warnings.append(
            f"{path} holds only the Sitemap line. If the public site has a robots.txt, add the line to that "
            "one: putting this one in its place would lose its rules."
        )
    is_to_serve = site.is_absent and not has_rules(new, sitemap)
    return WrittenRobots(tuple(sorted({digest(new), digest(old or new)})), is_to_serve)


def _is_ours(old: bytes, site: SiteRobots, copies: tuple[str, ...] | None, sitemap: str) -> bool:
    """Whether we created this file, and nobody has edited it since."""
    if digest(old) in (copies or ()):
        return True
    # The state may be lost, or a run may have crashed before it stored the digest. If the site serves
    # these very bytes, though, the file may be the owner's.
    return copies != () and old != site.content and old == _copy(site.content, None, sitemap)


def _copy(served: bytes | None, earlier: bytes | None, sitemap: str) -> bytes:
    """The served rules with our line.

    Cloudflare puts rules of its own before those of the site's file. If that file is our earlier copy,
    taking them in would make it grow at every run. What follows the copy is the owner's addition.
    """
    if served is None or not has_rules(served, sitemap):
        return with_line(b"", sitemap)
    if not names_sitemap(served, sitemap):
        return with_line(served, sitemap)
    if earlier and earlier in served:
        added = served.partition(earlier)[2]
        if earlier.rstrip().endswith(added.strip()):
            return earlier
        return earlier + added
    # A fresh machine has no earlier copy, and sees only that the same rules now stand twice.
    return _REPEATED_START.sub(b"", served)
