"""Debian's PostgreSQL manual, served by nginx."""

import os
import re
import shutil

from tests.support.servers import POSTGRESQL_DOCS, nginx

EDITED = ["sql-select.html", "tutorial-join.html", "wal-intro.html", "datatype-json.html", "app-psql.html"]


def test_every_file_is_listed_once_and_a_folder_lists_what_nginx_does(crawl):
    with nginx(POSTGRESQL_DOCS) as server:
        served = crawl(server)
    names = {f"/{path.name}" for path in POSTGRESQL_DOCS.glob("*.html")}
    assert len(served.addresses) == len(served.urls)
    assert served.urls == names - {"/index.html"} | {"/"}
    assert served.page("/index.html").outcome == "duplicate"
    folder = crawl(
        server, "--public-url", server.url, url=str(POSTGRESQL_DOCS), state="folder.db", out="folder"
    )
    assert folder.urls == served.urls


def test_a_recrawl_is_cheap_and_a_rebuild_moves_only_the_edited_pages(crawl, tmp_path):
    docs = shutil.copytree(POSTGRESQL_DOCS, tmp_path / "docs")

    def build(day, edited):
        for page in docs.glob("*.html"):
            html = (
                (POSTGRESQL_DOCS / page.name)
                .read_text()
                .replace("</body>", f"<div>Built on May {day}</div></body>")
            )
            page.write_text(
                re.sub("<p>", "<p>This sentence is new. ", html, count=1) if page.name in edited else html
            )
            os.utime(page, (0, 1_777_000_000 + day * 86_400))

    build(1, [])
    with nginx(docs) as server:
        first = crawl(server)
        lastmods = {url: page.lastmod for url, page in first.pages.items()}
        first_bytes = sum(size for _, size, _ in server.take_log())
        written = {path: path.stat().st_mtime_ns for path in (tmp_path / "out").iterdir()}

        crawl(server)
        assert sum(size for _, size, _ in server.take_log()) < 0.02 * first_bytes
        assert written == {path: path.stat().st_mtime_ns for path in (tmp_path / "out").iterdir()}

        build(2, EDITED)
        moved = [url[1:] for url, page in crawl(server).pages.items() if page.lastmod != lastmods[url]]
    assert sorted(moved) == sorted(EDITED)
