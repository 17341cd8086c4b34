import pytest

from sitemapcrawler.errors import UsageError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.files import check_out
from sitemapcrawler.sitemap.entry import Entry
from sitemapcrawler.sitemap.write.titles import SiteName
from tests.support.publishing import ROOT, numbered, publish


@pytest.fixture
def phone(browser):
    with browser.new_page(viewport={"width": 360, "height": 700}) as page:
        yield page


def test_pages_are_shown_by_section_and_title_as_text_that_fits_a_phone(tmp_path, phone):
    titles = {
        "": "Home",
        "docs/": "The manual",
        "docs/a": "Step 10",
        "docs/b": "step 2",
        "docs/c": "Éclair <script>document.title = 'run'</script>",
        "lone/caf%C3%A9": None,
        "wide": "w" * 200,
    }
    publish(tmp_path, [Entry(ROOT + path, title=title) for path, title in titles.items()], with_="html")
    phone.goto((tmp_path / "sitemap.html").as_uri())
    assert phone.locator("h2").all_inner_texts() == ["Main pages", "Docs"]
    in_order = ["Home", "lone/café", "w" * 200, "The manual", titles["docs/c"], "step 2", "Step 10"]
    assert phone.locator("main a").all_inner_texts() == in_order
    assert phone.get_attribute("meta[name=robots]", "content") == "noindex,follow"
    assert phone.evaluate("[document.documentElement.scrollWidth, document.compatMode]") == [
        360,
        "CSS1Compat",
    ]


def test_a_large_site_is_listed_whole_over_linked_pages(tmp_path, phone):
    pages = [*numbered(2100), "zoo/ape", "zoo/bee"]
    publish(tmp_path, pages, with_="html")
    phone.goto((tmp_path / "sitemap.html").as_uri())
    found = []
    for number in (2, 3, None):
        found += phone.eval_on_selector_all("main li a", "links => links.map(link => link.href)")
        if number:
            phone.locator("a[rel=next]", has_text="Next").first.click()
            phone.wait_for_url(f"**/sitemap.{number}.html")
    assert found == [ROOT + page for page in pages]
    phone.goto((tmp_path / "sitemap.html").as_uri())
    phone.locator(".sections a", has_text="Zoo 2 pages").click()
    assert phone.locator(":target a").last.inner_text() == "zoo/bee"


def shown(phone, folder, titles):
    publish(folder, [Entry(ROOT + path, title=title) for path, title in titles.items()], with_="html")
    phone.goto((folder / "sitemap.html").as_uri())
    return phone.locator("main li a").all_text_contents()


def test_the_sites_name_is_dropped_and_equal_titles_get_their_path(tmp_path, phone):
    titles = {
        "": "Acme",
        "about": "About - the firm | Acme",
        "blog/caf%C3%A9": "Welcome | Acme",
        "blog/x": "Acme wins | Acme",
        "docs/start": "Welcome",
        "docs/x": "Zip files | Acme",
    }
    assert shown(phone, tmp_path, titles) == [
        *("Acme", "About - the firm"),
        *("Acme wins", "Welcome /blog/café"),
        *("Welcome /docs/start", "Zip files"),
    ]


@pytest.mark.parametrize(
    ("titles", "first"),
    [
        (["Acme: Tea", "Acme: Rum", "Acme: Gin"], "Tea"),
        (
            ["Tea — Acme - Drinks for all", "Rum — Acme - Drinks for all", "Gin — Acme - Drinks for all"],
            "Tea",
        ),
        (["Tea - green", "Rum - dark", "Gin - dry"], "Tea - green"),
        (["Tea - sale", "Rum - sale", "Gin - sale", "A", "B", "C"], "Tea - sale"),
        (["Acme | Acme"] * 3, "Acme"),
    ],
)
def test_only_what_most_titles_share_is_the_sites_name(titles, first):
    name = SiteName()
    for title in titles:
        name.learn(title)
    assert name.remove_from(titles[0]) == first


def test_a_sections_front_page_is_first_however_its_address_is_spelled(tmp_path, phone):
    titles = {"a": "Z a", "b.html": "Z b", "c/index.html": "Z c", "d/": "Z d", "index.html": "Z", "x": "X"}
    titles |= {f"{folder}/{page}": f"{folder}{page}" for folder in "abcd" for page in "12"}
    in_order = [title for folder in "abcd" for title in (f"Z {folder}", f"{folder}1", f"{folder}2")]
    assert shown(phone, tmp_path, dict(sorted(titles.items()))) == ["Z", "X", *in_order]


def test_a_long_section_has_an_index_that_reaches_across_pages(tmp_path, phone):
    titles = {f"birds/{number:04}": f"{'AÉMZ'[number % 4]} bird {number}" for number in range(1400)}
    titles |= {f"items/{number:03}": f"Item {number}" for number in range(70)}
    shown(phone, tmp_path, titles)
    assert phone.locator(".index a").all_inner_texts() == ["A", "E", "M", "Z"]
    phone.locator(".index a", has_text="Z").click()
    phone.wait_for_url("**/sitemap.2.html#*")
    assert phone.locator(":target + ul a").first.inner_text() == "Z bird 3"
    assert phone.locator("#in-items .index a").all_inner_texts() == ["Item 0", "Item 25", "Item 50"]


def test_a_users_template_is_autoescaped_whatever_its_name(tmp_path):
    template = tmp_path / "page.j2"
    template.write_text("{% for link in links %}{{ link.title }}{% endfor %}")
    publish(tmp_path / "out", [Entry(ROOT, title="<b>")], with_="html", html_template=template)
    assert (tmp_path / "out/sitemap.html").read_text().endswith("-->\n&lt;b&gt;")


@pytest.mark.parametrize(
    ("text", "message"), [(b"\n{% for %}", "line 2"), (b"{{ linsk }}", "linsk"), (b"caf\xe9", "UTF-8")]
)
def test_a_bad_template_is_found_before_any_work(tmp_path, text, message):
    (tmp_path / "page.html").write_bytes(text)
    with pytest.raises(UsageError, match=message):
        check_out(Options(out=tmp_path, html_template=tmp_path / "page.html"))
