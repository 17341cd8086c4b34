"""Grouping URLs under the globs that ``--exclude`` takes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from sitemapcrawler import urls, variants
from sitemapcrawler.quorums import is_most

MAX_COUNTED_GLOBS = 50_000
MAX_GLOB_LENGTH = 120
MAX_PARAMETERS = 8

# A shorter name, such as "id", is the ending of too many others to stand without its "?" or "&".
_MIN_BARE_NAME = 4
_WORD_VALUE = re.compile(r"[A-Za-z_-]{2,20}")
_ROUTE = re.compile(r"([^?]*(?:/|\.\w{3,4})\?\w+=)((?:[A-Za-z_/-]|%2F)+)(?=&|\Z)")
_NAMESPACE = re.compile(r"[^:]+:")


def route_of(url: str) -> str:
    """The URL's path or, where a script's first parameter chooses the page, its value as one."""
    route = _ROUTE.match(urls.target(url))
    return f"/{unquote(route[2])}" if route else urls.path_of(url)


def route_glob(url: str) -> str:
    """The glob for one page, whatever further parameters it has."""
    route = _ROUTE.match(urls.target(url))
    path, mark, _ = urls.target(url).partition("?")
    if route:
        return route[0] + "*" * (route[0] != urls.target(url))
    return f"{path}?*" if mark else path


def globs_for(url: str) -> set[str]:
    """The globs, narrow and wide, under which a person might exclude this URL and its like."""
    path, mark, _ = urls.target(url).partition("?")
    globs = set(_path_globs(path, "*" if mark else ""))
    if mark:
        globs.add(f"{path}?*")
        globs.update(_query_globs(url))
    route = _ROUTE.match(urls.target(url))
    if route:
        globs.add(f"{route[0]}*")
    return {glob for glob in globs if len(glob) <= MAX_GLOB_LENGTH and glob.strip("*/")}


def _path_globs(path: str, tail: str) -> Iterable[str]:
    segments = path.removesuffix("/").split("/")[1:]
    ending = ("/" if path.endswith("/") else "") + tail
    shapes = ["*" if re.search(r"\d", segment) else segment for segment in segments]
    if "*" in shapes:
        yield re.sub(r"\*+", "*", "/" + "/".join(shapes) + ending)
    for count in (1, 2):
        if len(segments) > count:
            yield "/" + "/".join(segments[:count]) + "/*"
            yield re.sub(r"\*+", "*", "*/" + "/".join(shapes[-count:]) + ending)
    # Wikis name their tools Special:Search and their like.
    namespace = _NAMESPACE.match(path)
    if namespace:
        yield f"{namespace[0]}*"


def _query_globs(url: str) -> Iterable[str]:
    for place, (name, value) in enumerate(variants.parameters(url)[:MAX_PARAMETERS]):
        if not name or not value or variants.is_paging(name, value):
            continue
        start = "*"
        if len(name) < _MIN_BARE_NAME:
            start += "&" if place else "?"
        yield f"{start}{name}=*"
        if _WORD_VALUE.fullmatch(value):
            yield f"{start}{name}={value}*"


def count_globs(addresses: Iterable[str]) -> Counter[str]:
    """How many of the URLs fall under each glob. Rare globs are forgotten, to bound the memory."""
    counts: Counter[str] = Counter()
    for url in addresses:
        counts.update(globs_for(url))
        if len(counts) > MAX_COUNTED_GLOBS:
            counts = Counter(dict(counts.most_common(MAX_COUNTED_GLOBS // 10)))
    return counts


def narrowness(glob: str) -> tuple[int, str]:
    """A sort key. Of two globs that match the same URLs, the narrower is less likely to hit a future page."""
    return len(glob.replace("*", "")), glob


def dominant(sample: Sequence[str]) -> str | None:
    """The glob that most of the URLs fall under."""
    counts = count_globs(sample)
    common = [glob for glob, count in counts.items() if is_most(count, len(sample))]
    if not common:
        return None
    # "/shop/*" covers a little more than "*colour=*" does, and says far less.
    most = max(counts[glob] for glob in common)
    leading = [glob for glob in common if counts[glob] >= 0.8 * most]
    return max(leading, key=lambda glob: ("=" in glob, counts[glob], narrowness(glob)))
