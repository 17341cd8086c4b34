"""What the files are called."""

import re
from hashlib import sha256
from urllib.parse import unquote

ENTRY_POINT = "sitemap.xml"
ROOT_SECTION = ""
MAX_SECTION_LENGTH = 60

PART = re.compile(r"sitemap-(?:(?P<section>[a-z0-9_.-]+)-)?(?P<number>[0-9]+)\.xml(?:\.gz)?")
TEXT_FILE = re.compile(r"sitemap(?:\.[0-9]+)?\.txt")

_PLAIN_FOLDER = re.compile(r"[a-z0-9_]+(?:[.-][a-z0-9_]+)*")
_DIGEST_LENGTH = 12
_ENDS_LIKE_A_DIGEST = re.compile(rf"(?:^|-)[0-9a-f]{{{_DIGEST_LENGTH}}}$")


def first_folder(loc: str, root: str) -> str:
    """``docs`` of ``ROOT/docs/`` and all beneath it; empty for a page that is directly in the root."""
    folder, slash, _ = loc[len(root) :].partition("?")[0].partition("/")
    return folder if slash else ""


def section_of(folder: str) -> str:
    """A folder's name, made safe for URLs and file systems. Names that differ only in case stay distinct."""
    is_plain = len(folder) <= MAX_SECTION_LENGTH and _PLAIN_FOLDER.fullmatch(folder)
    if is_plain and not _ENDS_LIKE_A_DIGEST.search(folder):
        return folder
    words = "-".join(re.findall("[a-z0-9]+", unquote(folder).lower()))[:MAX_SECTION_LENGTH]
    return f"{words.rstrip('-')}-{sha256(folder.encode()).hexdigest()[:_DIGEST_LENGTH]}".lstrip("-")


def part_name(section: str, number: int, suffix: str) -> str:
    if section:
        return f"sitemap-{section}-{number}{suffix}"
    return f"sitemap-{number}{suffix}"


def in_series(stem: str, number: int, suffix: str) -> str:
    """``sitemap.txt``, then ``sitemap.2.txt``."""
    if number == 1:
        return f"{stem}{suffix}"
    return f"{stem}.{number}{suffix}"
