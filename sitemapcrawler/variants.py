"""Comparing two URLs: whether they are variants of one page, or pages of one list."""

import re
from urllib.parse import unquote

from sitemapcrawler import urls

_INDEX_FILE = re.compile(rf"/(?:index|default)\.{urls.PAGE_SUFFIX}\Z", re.IGNORECASE)
_COMMON_INDEX_FILES = ("index.html", "index.php")
_FILE_ENDING = re.compile(r"(?:/index\.html?|\.html|/)\Z")

# Shops name the parameter after the list, as in product-page, query-3-page and tx_news[currentPage].
_PAGE_PARAMETER = re.compile(
    r"p|pg|pn|seite|pagina|strona|sayfa|pagen_\d+"
    r"|(?!.*per[-_]?page)(?:.*[-_\[.])?(?:current|cur|c)?[-_]?page(?:d|[-_]?(?:no|nr|num|number|index))?\]?"
)
_OFFSET_PARAMETERS = frozenset({"start", "offset", "limitstart", "skip", "from", "b_start:int"})
_PAGE_IN_PATH = re.compile(r"/(?:page|seite|pagina|p)[-/_]?(\d{1,9})(?:/|\.html?)?\Z", re.IGNORECASE)
# One parameter of a script may choose the list, as in forum.php?f=2&page=3.
_SCRIPT = re.compile(rf"\.{urls.SCRIPT_SUFFIX}\Z", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9]{1,9}")


def variant_key(url: str) -> str:
    """The key that variants share: the URL without its query, letter case, index file and trailing slash."""
    address = _INDEX_FILE.sub("", url.partition("?")[0]).removesuffix("/")
    if "%" in address:
        # Letters outside ASCII have a case too. An escaped slash stays apart from a real one.
        address = "/".join(
            unquote(part, errors="backslashreplace").replace("/", "%2F") for part in address.split("/")
        )
    return address.lower()


def are_variants(url: str, other: str) -> bool:
    return variant_key(url) == variant_key(other)


def without_file_ending(url: str) -> str:
    """``/about`` of ``/about/``, ``/about.html`` and ``/about/index.html``."""
    return _FILE_ENDING.sub("", url)


def is_same_file(url: str, other: str) -> bool:
    """Whether a static host may redirect from one to the other, to tidy the address."""
    return without_file_ending(url) == without_file_ending(other)


def plain_urls(url: str) -> list[str]:
    """The addresses at which a URL's page may be found with no query, the likeliest first."""
    address = url.partition("?")[0]
    origin = urls.origin(address)
    folder = _INDEX_FILE.sub("", urls.target(address)).removesuffix("/")
    paths = [f"{folder}/", folder, *(f"{folder}/{name}" for name in _COMMON_INDEX_FILES)]
    paths += [path.lower() for path in paths if "%" not in path]
    return list(dict.fromkeys([address, *(origin + path for path in paths if path)]))


def parameters(url: str) -> list[tuple[str, str]]:
    """The names and values in a URL's query, as they are written."""
    pairs = (pair.partition("=") for pair in url.partition("?")[2].split("&") if pair)
    return [(name, value) for name, _, value in pairs]


def is_paging(name: str, value: str) -> bool:
    """Whether this parameter chooses a page of a list by its number or its offset."""
    if not _NUMBER.fullmatch(value):
        return False
    name = unquote(name).lower()
    return name in _OFFSET_PARAMETERS or _PAGE_PARAMETER.fullmatch(name) is not None


def has_paging(url: str) -> bool:
    return any(is_paging(name, value) for name, value in parameters(url))


def is_only_paging(url: str) -> bool:
    """Whether the URL is a later page of a list that is neither sorted nor filtered, as far as it shows."""
    others = [name for name, value in parameters(url) if not is_paging(name, value)]
    return page_number(url) > 1 and len(others) <= bool(_SCRIPT.search(url.partition("?")[0]))


def page_number(url: str) -> int:
    """The page number or offset in a URL's query or at the end of its path, else 1."""
    return _list_and_page_number(url)[1]


def is_later_page(link: str, url: str) -> bool:
    """Whether the link is the page's own path with a higher page number."""
    link_list, link_number = _list_and_page_number(link)
    own_list, own_number = _list_and_page_number(url)
    return link_list == own_list and link_number > own_number


def _list_and_page_number(url: str) -> tuple[str, int]:
    address = url.partition("?")[0]
    in_path = _PAGE_IN_PATH.search(urls.target(address))
    if in_path:
        return variant_key(address.removesuffix(in_path[0])), int(in_path[1])
    numbers = [int(value) for name, value in parameters(url) if is_paging(name, value)]
    return variant_key(address), max(numbers, default=1)
