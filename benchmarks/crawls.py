"""Crawls of Debian's JDK documentation, and of slow and strained servers."""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.generated import Generated, counts, served
from benchmarks.measure import Figure, Measured, cpu_ratio, crawl, in_turns, mean, measure, ratio, state_bytes
from tests.support.servers import WebServer, nginx

JDK_DOCS = Path("/usr/share/doc/openjdk-17-jre-headless/api")
_SCRAPY = sys.executable, Path(__file__).with_name("peers") / "scrapy_peers.py"


def _known_list(server: WebServer, folder: Path, conditional: bool) -> Measured:
    """Bare Scrapy, asking for what the server has just been asked for."""
    targets = {target for status, _, target in server.take_log() if status in (200, 304)}

    def etag(target: str) -> str:
        file = (JDK_DOCS / (target.partition("?")[0][1:] or "index.html")).stat()
        return f'"{int(file.st_mtime):x}-{file.st_size:x}"'

    (folder / "known.json").write_text(
        json.dumps({server.origin + t: conditional and etag(t) for t in targets})
    )
    done = measure(*_SCRAPY, "known", folder / "known.json")
    assert [status for status, _, _ in server.take_log()] == [304 if conditional else 200] * len(targets)
    return done


def jdk(folder: Path) -> Iterator[Figure]:
    with nginx(JDK_DOCS) as server:
        one = crawl(server.url, folder, "one", "--workers", 1)
        known = _known_list(server, folder, conditional=False)
        plain = crawl(server.url, folder, "plain", pages=one.summary["listed"])
        wget = measure("wget2", "-qr", "-l0", "--max-threads=16", "-P", folder, server.url, exits=(0, 8))
        stock = measure(*_SCRAPY, "stock", server.url)
        # A shared machine's speed drifts during the minutes that the stock spider takes.
        one = mean(one, crawl(server.url, folder, "one again", "--workers", 1))
        plain = mean(plain, crawl(server.url, folder, "plain again"))
    yield ratio("JDK docs: stock CrawlSpider / --workers 1", stock, one, at_least=5)
    yield ratio("JDK docs: stock CrawlSpider / no flag", stock, plain, at_least=8)
    yield ratio("JDK docs: stock CrawlSpider / Scrapy on a known list", stock, known)
    yield ratio("JDK docs: stock CrawlSpider / wget2", stock, wget)
    yield Figure(
        "JDK docs: peak memory", one.megabytes, "MB", f"{one.summary['listed']:,} listed", at_most=400
    )
    yield Figure(
        "JDK docs: state a page", state_bytes(folder, "one") / one.summary["listed"], "B", "", at_most=6000
    )


def recrawl(folder: Path) -> Iterator[Figure]:
    with nginx(JDK_DOCS) as server:
        first = crawl(server.url, folder, "site")
        server.take_log()
        again = crawl(server.url, folder, "site", pages=first.summary["listed"])
        bare = _known_list(server, folder, conditional=True)
    assert again.summary["status"] == "unchanged"
    yield ratio("JDK docs: unchanged recrawl / bare Scrapy's 304s", again, bare, at_most=1.4)


def unchanged(folder: Path) -> Iterator[Figure]:
    """With no validators, every page is downloaded again."""
    with nginx(JDK_DOCS, directives='etag off; add_header Last-Modified "";') as server:
        first = crawl(server.url, folder, "site", "--workers", 1)
        again = crawl(server.url, folder, "site", "--workers", 1, pages=first.summary["listed"])
        assert 304 not in {status for status, _, _ in server.take_log()}
    assert again.summary["status"] == "unchanged"
    yield cpu_ratio("JDK docs, no validators: CPU of a recrawl / of the first", again, first, at_most=0.5)


def token(folder: Path) -> Iterator[Figure]:
    tokens = {"input": "<input type=hidden value=$request_id>", "script": "<script>t=$request_id</script>"}
    for place, html in tokens.items():
        with nginx(JDK_DOCS, directives=_before_body_end(html)) as server:
            first = crawl(server.url, folder, place, "--workers", 1)
            again = crawl(server.url, folder, place, "--workers", 1, pages=first.summary["listed"])
        assert again.summary["status"] == "unchanged"
        yield cpu_ratio(f"JDK docs, a new token in each {place}: CPU / the first's", again, first, at_most=1)


def footer(folder: Path, before: Path | None) -> Iterator[Figure]:
    """Each page ends in a line that quotes the crawler's user agent, which the recrawl changes."""

    def recrawl_by(name: str, package: Path | None) -> Measured:
        for agent in ("sitemapcrawler first", "sitemapcrawler second"):
            done = crawl(server.url, folder, name, "--workers", 1, "--user-agent", agent, package=package)
        assert done.summary["changed"] == 0
        return done

    with nginx(JDK_DOCS, directives=_before_body_end("<div>Built for $http_user_agent</div>")) as server:
        ours = recrawl_by("site", None)
        yield Figure("JDK docs, a new footer: CPU of a recrawl", ours.cpu_seconds, "s", "")
        if before:
            earlier = recrawl_by("before", before)
            yield cpu_ratio("JDK docs, a new footer: CPU / that of --before", ours, earlier, at_most=1)


def _before_body_end(html: str) -> str:
    return f"sub_filter '</body>' '{html}</body>';"


def latency(folder: Path) -> Iterator[Figure]:
    with served(Generated(2_000, latency=0.1)) as url:
        (done,) = in_turns(lambda: crawl(url, Path(tempfile.mkdtemp(dir=folder)), "site", pages=2_000))
    ideal = 2_000 * 0.1 / 16
    detail = f"{done.seconds:.2f} s / {ideal:.2f} s"
    yield Figure("2,000 pages at 100 ms / the ideal", done.seconds / ideal, "x", detail, at_most=1.2)


def strained(folder: Path) -> Iterator[Figure]:
    with served(Generated(2_000, latency=0.01, connections=4)) as url:
        crawl(url, folder, "site", pages=2_000)
        requests, refused = counts(url)
    detail = f"{refused} of {requests:,}; every page listed"
    yield Figure(
        "429 above 4 connections: requests refused", 100 * refused / requests, "%", detail, at_most=2
    )
