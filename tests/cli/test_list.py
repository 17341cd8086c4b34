import json

from tests.support.sitemaps import alternate, index, url, urlset, video

A = "https://example.com/a"


def test_a_part_that_fails_is_a_warning_and_the_others_are_listed(run, site):
    site.page("/sitemap.xml", body=index(f"{site.url}gone.xml", f"{site.url}a.xml"))
    site.page("/a.xml", body=urlset(url(A)))
    result = run("list", f"{site.url}sitemap.xml")
    assert result.stdout == f"{A}\n"
    assert "gone.xml answers with status 404" in result.stderr


def test_a_source_that_is_no_sitemap_is_refused(run):
    assert "HTML page" in run("list", "-", stdin="<html>", exit=2).stderr


def test_a_location_is_one_inert_line(run):
    assert run("list", "-", stdin=urlset(url(f"{A}\n\x1b[2J"))).stdout == f"{A}\\n\\x1b[2J\n"


def test_jsonl_gives_every_field_as_written(run):
    more = "<priority>7</priority>" + video("<video:tag>peas</video:tag>") + alternate("en", A)
    entry = json.loads(run("list", "-", "--format", "jsonl", stdin=urlset(url(A, more))).stdout)
    assert (entry["loc"], entry["priority"], entry["lastmod"], entry["line"]) == (A, "7", None, 2)
    assert entry["videos"][0]["tag"] == ["peas"]
    assert entry["alternates"] == [{"rel": "alternate", "hreflang": "en", "href": A}]
