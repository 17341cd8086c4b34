"""A hundred thousand pages, their audit, and a million."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.generated import Generated, rebuild, served
from benchmarks.measure import COMMAND, Figure, cpu_ratio, crawl, mean, measure, ratio, state_bytes

_PAGES = 100_000


def scale(folder: Path, million: bool, before: Path | None) -> Iterator[Figure]:
    with served(Generated(_PAGES)) as url:
        small = crawl(url, folder, "small", pages=_PAGES)
        yield Figure(
            "100,000 pages: pages a second", _PAGES / small.seconds, "", f"{small.cpu_seconds:.0f} s of CPU"
        )
        yield Figure("100,000 pages: peak memory of a process", small.megabytes, "MB", "", at_most=400)
        yield Figure("100,000 pages: state a page", state_bytes(folder, "small") / _PAGES, "B", "")
        if before:
            earlier = crawl(url, folder, "before", pages=_PAGES, package=before)
            yield ratio("100,000 pages: time / that of --before", small, earlier, at_most=1)
            yield cpu_ratio("100,000 pages: CPU / that of --before", small, earlier)
        sitemap = "--sitemap", folder / "small" / "sitemap.xml"
        audit = measure(COMMAND, "audit", url, *sitemap, "--state", folder / "audit.db", "--format", "json")
        # A shared machine's speed drifts during these minutes.
        small = mean(small, crawl(url, folder, "small again", pages=_PAGES))
    assert not [finding for finding in audit.summary["findings"] if finding["code"].startswith("page-")]
    yield ratio("100,000 pages: audit / crawl, time", audit, small, at_most=1.3)
    yield cpu_ratio("100,000 pages: audit / crawl, CPU", audit, small)
    detail = f"{audit.megabytes:.0f} MB / {small.megabytes:.0f} MB"
    yield Figure(
        "100,000 pages: audit / crawl, memory", audit.megabytes / small.megabytes, "x", detail, at_most=1.3
    )
    if not million:
        return
    with served(Generated(10 * _PAGES)) as url:
        large = crawl(url, folder, "large", pages=10 * _PAGES)
        size = state_bytes(folder, "large")
        rebuild(url)
        again = crawl(url, folder, "large", pages=10 * _PAGES)
    assert again.summary["changed"] == 0
    detail = f"{large.seconds:.0f} s / 10 x {small.seconds:.1f} s"
    yield Figure(
        "1,000,000 pages / 100,000: time a page", large.seconds / small.seconds / 10, "x", detail, at_most=1.3
    )
    detail = f"{again.seconds:.0f} s"
    yield Figure(
        "1,000,000 pages, all with a new footer: peak memory", again.megabytes, "MB", detail, at_most=400
    )
    yield Figure("1,000,000 pages: peak memory of a process", large.megabytes, "MB", "", at_most=400)
    yield Figure("1,000,000 pages: state a page", size / 10 / _PAGES, "B", "")
