"""Crawling a few pages in process, to see each one's verdict."""

import tempfile
from html import escape
from pathlib import Path

from sitemapcrawler.store.database import Database
from sitemapcrawler.store.pages import Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Site
from tests.support.in_process import ORIGIN, crawl_in_process, response


def verdicts(*days, missing=lambda path: {"body": "", "status": 404}, **options):
    """The pages of the last day's crawl, by path. A day has each path's HTML, or its whole response.

    Unless a day has a start page, it gets one that links to all the others.
    """
    with tempfile.TemporaryDirectory() as folder:
        state = f"{folder}/state.db"
        for number, pages in enumerate(days, 1):
            links = "".join(f'<a href="{escape(path)}">more</a>' for path in pages)
            site = {"/": f"<title>Welcome</title><nav>{links}</nav><main><p>We build boats.", **pages}

            def answer(url, headers, site=site):
                path = url.removeprefix(ORIGIN)
                page = (
                    {"body": "", "status": 404} if path == "/robots.txt" else site.get(path) or missing(path)
                )
                return response(url, **page) if isinstance(page, dict) else response(url, page)

            now = f"2026-06-{number:02}T12:00:00Z"
            crawl_in_process(f"{ORIGIN}/", answer, state=state, out=Path(folder, "out"), now=now, **options)
        with Database(state) as database:
            (crawled,) = Site.all(database)
            (run,) = Run.of(crawled, limit=1)
            return {page.url.removeprefix(ORIGIN): page for page in Pages(run).all()}
