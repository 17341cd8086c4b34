"""The guard's comparisons with earlier runs and with the files in --out."""

import shutil

import pytest

from tests.runs.small_site import NEWS, Site, page, redirect
from tests.support.in_process import ORIGIN


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    site.missing = lambda path: page(path) if "/item" in path else {"body": "", "status": 404}
    return site


def link(site, numbers, pattern="/item{}"):
    site.pages["/"] = page("/", [pattern.format(number) for number in numbers])


def test_a_slow_loss_is_refused_and_force_makes_the_new_size_the_measure(site):
    for day, size in enumerate([40, 31]):
        link(site, range(size))
        assert site.run(day).error is None
    link(site, range(24))
    assert "25 URLs, down from 41" in site.run(2).error
    assert site.run(2, max_loss=50, dry_run=True).error is None
    site.run(2, force=True)
    link(site, range(20))
    assert site.run(3).error is None


def test_steady_turnover_passes(site):
    for day in range(3):
        link(site, range(10 * day, 10 * day + 40))
        assert site.run(day).error is None


@pytest.mark.parametrize("has_state", [True, False])
def test_urls_that_give_way_to_a_variant_are_no_loss(site, has_state):
    paths = [f"/item{number}{end}" for number in range(12) for end in ("", "/")]
    site.pages["/"] = page("/", paths)
    assert site.run(0).listed == 25
    site.pages |= {path: page(path.rstrip("/")) for path in paths}
    if not has_state:
        shutil.rmtree(site.state)
    summary = site.run(1)
    assert (summary.error, summary.listed) == (None, 13)


def test_a_twin_is_the_same_site_and_another_host_is_not(site):
    link(site, range(20))
    site.run(0)
    site.origin = "https://www.example.com"
    link(site, range(5))
    assert "would lose 15 of its 21 URLs" in site.run(1).error
    site.origin = "https://example.org"
    assert "the sitemap of another site" in site.run(1).error
    assert site.run(1, force=True).error is None


def test_a_redirect_to_another_port_replaces_nothing_once_the_state_is_lost(site):
    site.run(0)
    shutil.rmtree(site.state)
    site.pages["/"] = redirect(f"{ORIGIN}:8443/")
    site.pages[":8443/"] = page("/hosting-panel")
    assert "the sitemap of another site" in site.run(1).error


def test_the_stray_parts_of_another_site_are_not_deleted(site):
    site.run(0, max_urls_per_file=10)
    (site.out / "sitemap.xml").unlink()
    site.origin = "https://example.org"
    assert "the sitemap of another site" in site.run(1).error


def test_pages_that_keep_failing_need_force_only_once(site):
    site.run(0)
    site.show(NEWS, {"body": "", "status": 500})
    assert site.run(1).error
    site.run(1, force=True)
    assert site.run(2).error is None


def test_a_build_that_brings_back_its_own_stale_sitemap_needs_force_only_once(site):
    site.out.mkdir()
    stale = "".join(f"<url><loc>{ORIGIN}/gone/{number}</loc></url>" for number in range(40))
    summaries = []
    for force in (False, True, False):
        (site.out / "sitemap.xml").write_text(f"<urlset>{stale}</urlset>")
        summaries.append(site.run(0, force=force))
    assert [(each.error is None, each.removed) for each in summaries] == [(False, 40), (True, 40), (True, 0)]


def test_one_404_of_robots_txt_creates_none_in_a_web_root(site):
    site.out.mkdir()
    (site.out / "index.php").touch()
    site.pages["/robots.txt"] = {"body": "User-agent: *\nDisallow: /cart\n"}
    site.run(0)
    del site.pages["/robots.txt"]
    for day in (1, 2):
        site.run(day)
        assert not (site.out / "robots.txt").exists()


def test_a_sitemap_that_doubles_names_the_pattern(site):
    link(site, range(3))
    site.run(0)
    link(site, range(110), "/items/{}")
    (warning,) = (each for each in site.run(1, force=True).warnings if "grows" in each)
    assert "/items/*" in warning
    assert f"{ORIGIN}/items/" in warning


def test_the_pattern_of_a_sitemap_that_doubles_comes_with_its_cost(site):
    link(site, range(3), "/items/{}")
    site.run(0)
    link(site, range(110), "/items/{}")
    assert any("also leaves out 3 pages" in warning for warning in site.run(1).warnings)


def test_force_does_not_override_a_required_path(site):
    assert f"--require names {ORIGIN}/fees" in site.run(0, require=["/news/1", "/fees"], force=True).error
