"""The HTML report of an audit of 50,000 generated pages, in Chromium."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.measure import Figure
from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.report import Command, Report, Tables
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.records.tables import Health, UrlRow
from sitemapcrawler.reports.html.report import render

_PAGES = 50_000
_SITE = "https://example.com/"
_NOW = datetime(2026, 6, 15, tzinfo=UTC)
_STEPS = {
    "list the findings": "document.querySelector('[data-view=findings]').click()",
    "list the URLs": "document.querySelector('[data-view=urls]').click()",
    "search them": "search.value = 'article 4999'; search.dispatchEvent(new Event('input'))",
    "search again": "search.value = ''; search.dispatchEvent(new Event('input'))",
    "sort them": "document.querySelector('#view-urls th button').click()",
    "draw the tree": "document.querySelector('[data-view=tree]').click()",
}


class _Rows(Tables):
    """Pages with ten children each. The sitemap lists every second one, so the others have a finding."""

    def urls(self) -> Iterator[UrlRow]:
        for number in range(_PAGES):
            row = UrlRow(
                _address(number),
                status=200,
                outcome=Outcome.LISTED,
                depth=len(str(number)) if number else 0,
                linked_from=_address(number // 10) if number else None,
                links_in=number % 97,
                title=f"Article {number}, on a subject of its own",
            )
            if number % 2:
                yield replace(row, part="sitemap.xml", health=Health.HEALTHY, lastmod=_NOW)
            else:
                yield replace(row, health=Health.WARNING, findings="page-missing")


def _address(number: int) -> str:
    return f"{_SITE}section-{number % 20}/article-{number}"


def _written(folder: Path) -> Path:
    findings = tuple(
        Finding("page-missing", None, None, _address(number), f"It is linked from {_address(number // 10)}")
        for number in range(0, _PAGES, 2)
    )
    audit = Report(Command.AUDIT, _SITE, _NOW, findings, 1, _PAGES // 2, tables=_Rows(findings, ()))
    path = folder / "report.html"
    path.write_text("".join(render(audit)), encoding="utf-8")
    return path


def report(folder: Path) -> Iterator[Figure]:
    path = _written(folder)
    yield Figure("report of 50,000 URLs: size", path.stat().st_size / 1e6, "MB", "")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        page = browser.new_page()
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def cpu_seconds() -> float:
            """Those of the page's main thread, once it has drawn a frame."""
            page.evaluate("new Promise(requestAnimationFrame)")
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

        page.goto(path.as_uri())
        opening = spent = cpu_seconds()
        yield Figure("report of 50,000 URLs: open it", opening, "s", "of CPU")
        for name, script in _STEPS.items():
            page.evaluate(script)
            before, spent = spent, cpu_seconds()
            detail = f"{spent - before:.2f} s / {opening:.2f} s"
            yield Figure(f"report of 50,000 URLs: {name} / open it", (spent - before) / opening, "x", detail)
