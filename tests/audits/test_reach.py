import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitemapcrawler.audits.site.sample import shares
from tests.support.site import Reply, Site
from tests.support.sitemaps import index, url, urlset


@pytest.fixture
def other():
    with Site() as site:
        yield site


def serve_sitemap(site, *addresses):
    site.robots(f"Sitemap: {site.url}sitemap.xml")
    site.page("/sitemap.xml", type="text/xml", body=urlset(*map(url, addresses)))


def alternates(**hrefs):
    return "".join(f'<link rel="alternate" hreflang="{code}" href="{href}">' for code, href in hrefs.items())


@given(st.lists(st.integers(1, 300), min_size=1, max_size=12), st.integers(1, 500))
def test_a_sample_has_its_size_and_leaves_out_no_part_that_it_has_room_for(sizes, total):
    taken = shares(dict(enumerate(sizes)), total)
    assert sum(taken.values()) == min(total, sum(sizes))
    assert all((total >= len(sizes)) <= taken[part] <= size for part, size in enumerate(sizes))


def test_a_sample_finds_a_small_broken_part_and_estimates_each(site, run):
    site.robots(f"Sitemap: {site.url}sitemap.xml")
    site.page("/sitemap.xml", type="text/xml", body=index(f"{site.url}a.xml", f"{site.url}b.xml"))
    for part, size in (("a", 2000), ("b", 20)):
        entries = (url(f"{site.url}{part}/{number}") for number in range(size))
        site.page(f"/{part}.xml", type="text/xml", body=urlset(*entries))
    site.page("/", links=["/unlisted"])
    site.route(r"/a/\d+", lambda hit: Reply(links=["/unlisted"]))
    done = run("audit", site.url, "--sample", "20", exit=1)
    assert Counter(hit.target[1] for hit in site.requested(r"/[ab]/\d+|/unlisted")) == {"a": 15, "b": 5}
    assert "a.xml: 0 of 15 checked have a fault, so about 0% of its 2,000 URLs (0% to 20%)" in done.stdout
    assert "b.xml: 5 of 5 checked have a fault, so about 100% of its 20 URLs" in done.stdout


def test_faults_in_the_markup_of_entries_that_were_not_drawn_do_not_raise_the_estimate(site, run):
    entries = [url(f"{site.url}a/{number}") for number in range(200)]
    site.robots(f"Sitemap: {site.url}sitemap.xml")
    site.page("/sitemap.xml", type="text/xml", body=urlset(*entries, *entries[:40]))
    site.page("/")
    site.route(r"/a/\d+", lambda hit: Reply())
    done = run("audit", site.url, "--sample", "10", "--format", "json")
    (part,) = json.loads(done.stdout)["summary"]["parts"]
    repeated = sum(int(hit.target.removeprefix("/a/")) < 40 for hit in site.requested(r"/a/\d+"))
    assert (part["warnings"], part["checked"], part["fault_share"]) == (40, 10, repeated / 10)


def test_another_host_is_asked_only_when_named_under_its_own_rules_and_with_no_credentials(
    site, other, audit
):
    serve_sitemap(site, site.url, f"{site.url}moved", f"{other.url}listed", f"{other.url}private")
    site.page("/", links=["/moved", f"{other.url}linked"], head=alternates(en="/", de=f"{other.url}de"))
    site.redirect("/moved", f"{other.url}dead")
    other.robots("User-agent: *\nDisallow: /private")
    other.page("/listed", links=["/more"], head='<meta name="robots" content="noindex">')
    other.page("/de", links=["/more"], head=alternates(de="/de", en=site.url))

    unnamed = audit(site, "--skip", "loc-out-of-scope")
    assert "was not checked" in unnamed.about("/moved")["message"]
    assert unnamed.notes[-1].endswith(f"Add --host {other.origin.removeprefix('http://')}")
    assert [hit.target for hit in other.hits] == ["/robots.txt"]

    named = audit(site, "--skip", "loc-out-of-scope", "--host", other.url, "--auth", "me:secret")
    assert named.found == [
        ("link-broken", f"{other.url}dead"),
        ("link-broken", f"{other.url}linked"),
        ("page-blocked", f"{other.url}private"),
        ("page-noindex", f"{other.url}listed"),
        ("page-redirect-broken", "/moved"),
    ]
    assert {hit.target for hit in other.hits} == {"/robots.txt", "/listed", "/dead", "/de", "/linked"}
    assert not any("authorization" in hit.headers for hit in other.hits)


def test_known_urls_that_answer_and_are_not_listed_are_missing(site, audit, tmp_path):
    serve_sitemap(site, site.url)
    site.page("/", head='<link rel="next" href="/">')
    for path in ("/campaign", "/renamed", "/by-hand"):
        site.page(path)
    site.page("/thanks", head='<meta name="robots" content="noindex">')
    site.redirect("/old-name", "/renamed")
    rows = "/,9\n/campaign?utm_source=x,5\n/old-name,4\n/thanks,3\n/dead,2\n(not set),1\n"
    (tmp_path / "analytics.csv").write_text(f"Landing page,Sessions\n{rows}")
    audited = audit(site, "--known", "analytics.csv", "--start", "/by-hand")
    assert audited.found == [("page-missing", path) for path in ("/by-hand", "/campaign", "/renamed")]
    assert "--known" in audited.about("/campaign")["message"]
    assert audited.about("/by-hand")["message"] == "No sitemap lists it. It was given with --start."
    assert audited.notes == [
        'Left out 1 row of analytics.csv, such as line 7. The cell "(not set)" is not a URL or a path.'
    ]


def test_a_move_is_held_against_its_map(site, other, run, tmp_path):
    old, new = other, site
    for path in ("/", "/shop/a", "/shop/b", "/stays"):
        new.page(path)
    new.page("/hidden", head='<meta name="robots" content="noindex">')
    for path, target in {"/": "", "/a": "shop/a", "/b": "shop/a", "/c": "hidden", "/meant": ""}.items():
        old.redirect(path, new.url + target)
    old.page("/retired", status=410)
    old.page("/still")
    paths = ("/", "/a", "/b", "/c", "/meant", "/retired", "/still")
    (tmp_path / "old.csv").write_text("\n".join(["Page", *paths, f"{new.url}stays", f"{new.url}lost"]))
    (tmp_path / "map.csv").write_text("New;Old\n/shop/a;/a\n/shop/b;/b\n/;/meant\n;/retired\n/x;/unlisted\n")
    flags = "--to", new.url, "--map", "map.csv", "--format", "json", "--auth", "me:secret"
    assert "--from" in run("redirects", "old.csv", *flags, exit=2).stderr

    done = run("redirects", "old.csv", *flags, "--from", old.url, "--export", "tables", exit=1)
    report = json.loads(done.stdout)
    assert sorted((each["code"], each["url"], each["line"]) for each in report["findings"]) == [
        ("move-missing", f"{new.url}lost", 10),
        ("move-target-bad", f"{old.url}c", 5),
        ("move-wrong-target", f"{old.url}b", 4),
        ("move-wrong-target", f"{old.url}still", 8),
    ]
    assert report["summary"]["notes"] == ["1 row of map.csv went unchecked: old.csv lacks the URL."]
    assert not any("authorization" in hit.headers for hit in old.hits)
    assert len((tmp_path / "tables/redirects.csv").read_text(encoding="utf-8").splitlines()) == 6


def test_every_old_url_is_requested_as_written_however_alike_they_are(site, other, run, tmp_path):
    site.route(
        r"/|/\?from=old|/list|/list\?sort=\d+", lambda hit: Reply(body="<title>Shop</title><p>All our tea.")
    )
    site.page("/tea")
    other.redirect("/p?utm_source=mail&id=1", f"{site.url}tea")
    other.redirect("/lost", f"{site.url}?from=old")
    other.route(
        r"/list\?sort=\d+", lambda hit: Reply(status=301, headers={"Location": site.origin + hit.target})
    )
    paths = ["/p?utm_source=mail&id=1", "/lost", *(f"/list?sort={number}" for number in range(60))]
    (tmp_path / "old.txt").write_text("\n".join(other.origin + path for path in paths))
    report = json.loads(run("redirects", "old.txt", "--to", site.url, "--format", "json").stdout)
    assert [(each["code"], each["url"]) for each in report["findings"]] == [
        ("move-to-home", f"{other.url}lost")
    ]
    assert report["summary"]["notes"] == []
    assert {hit.target for hit in other.hits} == {"/robots.txt", *paths}


def test_a_move_to_a_not_found_page_with_a_200_is_an_error(site, other, run, tmp_path):
    site.route("/.+", lambda hit: Reply(body="<title>Sorry</title><p>We could not find that page."))
    site.page("/")
    site.page("/tea")
    site.robots("")
    other.redirect("/tea", f"{site.url}tea")
    other.redirect("/jam", f"{site.url}jam")
    (tmp_path / "old.txt").write_text(f"{other.url}tea\n{other.url}jam\n{site.url}pots")
    flags = "--to", site.url, "--format", "json", "--export", "tables"
    report = json.loads(run("redirects", "old.txt", *flags, exit=1).stdout)
    assert sorted((each["code"], each["url"]) for each in report["findings"]) == [
        ("move-missing", f"{site.url}pots"),
        ("move-target-bad", f"{other.url}jam"),
    ]
    exported = (tmp_path / "tables/urls.csv").read_text(encoding="utf-8")
    assert "qzvxkw" not in exported


def test_a_real_page_to_which_unknown_addresses_lead_is_a_good_target(site, other, run, tmp_path):
    site.route("/.+", lambda hit: Reply(status=302, headers={"Location": "/shop"}))
    site.page("/", links=["/shop"])
    site.page("/shop")
    site.robots("")
    other.redirect("/store", f"{site.url}shop")
    (tmp_path / "old.txt").write_text(f"{other.url}store")
    report = json.loads(run("redirects", "old.txt", "--to", site.url, "--format", "json").stdout)
    assert report["findings"] == []
