import json

from tests.support.crawls import grow_tree
from tests.support.services import PASSWORD
from tests.support.site import Site


def test_history_lastmod_and_layout_survive_the_move_and_nothing_is_overwritten(site, crawl, run, server):
    grow_tree(site, 12)
    flags = "--max-urls-per-file", 5
    crawl(site, *flags, now="2026-06-01T12:00:00Z")
    site.page("/page/9", main="Rewritten")
    before = crawl(site, *flags, now="2026-06-10T12:00:00Z")
    assert b"<lastmod>2026-06-10" in b"".join(before.files.values())
    target = server.new_database()
    with Site() as neighbour:
        neighbour.page("/")
        crawl(neighbour, state=target, out="neighbour")

    copy = "copy-state", site.url, "--state", "state.db", "--to", target
    said = run(*copy).stderr
    assert ("with 2 runs" in said, PASSWORD in said) == (True, False)
    assert "never overwritten" in run(*copy, exit=3).stderr

    old, new = (run("history", site.url, "--state", state, "--json").stdout for state in ("state.db", target))
    assert old == new
    after = crawl(site, *flags, now="2026-06-10T13:00:00Z", state=target)
    assert (after.summary["status"], after.files) == ("unchanged", before.files)
    statuses = map(json.loads, run("status", "--state", target, "--json").stdout.splitlines())
    assert {one["site"]: one["last_run"]["run"] for one in statuses} == {site.url: 3, neighbour.url: 1}
