"""The app's jobs, in Chromium."""

import re
import signal
import tomllib
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from threading import Event
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from tests.delivery.conftest import PASSWORD, FTPHandler, ftp_server
from tests.support.crawls import grow_tree, listed_in, wait_until
from tests.support.in_process import ORIGIN, crawl_in_process, response
from tests.support.reports import PHONE
from tests.support.site import Reply


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def downloaded(page, name):
    with page.expect_download() as download:
        follow(page, name)
    return download.value.path().read_bytes()


def fits_a_phone(page):
    screen = page.viewport_size
    page.set_viewport_size(PHONE)
    width = page.locator("html").evaluate("root => root.scrollWidth")
    page.set_viewport_size(screen)
    return width <= PHONE["width"]


def start_command(run):
    process = run.start("ui", "--no-browser", "--port", "0")
    return process, process.stdout.readline().split()[-1]


def test_a_sitemap_is_made_through_a_stop_and_a_restart_and_uploaded(site, run, page, tmp_path):
    grow_tree(site, 30)
    may_answer = Event()
    site.page("/", links=["/page/1", "/page/2", "/page/3", "/page/4", "/page/5", "/slow"])
    site.route("/slow", lambda hit: may_answer.wait(600) and Reply())
    # The slow page must hold the crawl open, however long the machine takes.
    (tmp_path / "sitemapcrawler.toml").write_text("timeout = 600\n")
    process, address = start_command(run)
    page.goto(address)
    expect(page.get_by_role("textbox")).to_be_focused()
    page.keyboard.type(site.url)
    page.keyboard.press("Enter")
    expect(page.locator("#done")).to_have_text(re.compile(r"^[23]\d$"))
    press(page, "Stop")
    expect(page.locator("h1")).to_have_text("Stopped before its end")
    by_hand = run.start("crawl", site.url)
    expect(page.locator("h1")).to_have_text("Crawling, in another program")
    wait_until(lambda: len(site.requested("/slow")) == 2)
    by_hand.kill()
    press(page, "Resume")
    wait_until(lambda: len(site.requested("/slow")) == 3)

    process.send_signal(signal.SIGKILL)
    expect(page.get_by_text("The app does not answer")).to_be_visible()
    may_answer.set()
    process, address = start_command(run)
    page.goto(address)
    follow(page, site.url)
    expect(page.locator("h1")).to_have_text("Your sitemap lists 31 pages")
    assert len(site.requested("/page/1")) == 1
    assert f"{site.url}slow".encode() in downloaded(page, "Download sitemap.xml")
    assert fits_a_phone(page)

    follow(page, "Put it on the site")
    expect(page.get_by_text(f"Sitemap: {site.url}sitemap.xml")).to_be_visible()
    with ftp_server("ftp", FTPHandler, tmp_path / "server") as server:
        server.path.mkdir(parents=True)
        site.route(r"/(sitemapcrawler-test.*)", lambda hit, name: Reply(body=server.files().get(name, b"")))
        page.get_by_label("Kind").select_option("ftp")
        page.get_by_label("Server or bucket").fill(f"127.0.0.1:{server.port}")
        page.get_by_label("User name").fill("me")
        for password, folder, verdict in (
            ("wrong", "www", "Authentication failed"),
            (PASSWORD, "www", "this may be the wrong folder"),
            (PASSWORD, "www/site", "It works."),
        ):
            page.get_by_label("Password").fill(password)
            page.get_by_label("Folder").fill(folder)
            press(page, "Try it out")
            expect(page.locator("#upload .banner")).to_contain_text(verdict)
        assert not server.files()
        assert fits_a_phone(page)
        press(page, "Save, and run now")
        expect(page.get_by_text("went to your server")).to_be_visible()
        assert len(listed_in(server.path)) == 31
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0
    assert "Traceback" not in process.stderr.read()


def test_sites_are_kept_fresh_and_a_refusal_is_overridden_once(site, app, page):
    def show(pages):
        site.page("/", links=[f"/p/{number}" for number in range(pages)])

    show(30)
    site.route(r"/p/\d+", lambda hit: Reply())
    idle = f'[[site]]\nname = "A bakery"\nurl = "{site.url}bakery/"\nevery = "never"\nout = "bakery"\n'
    running = app(f'# Clients\n[[site]]\nurl = "{site.url}"  # Ours\nevery = "1d"\n', runs_sites=True)
    page.goto(running.entrance)
    expect(page.locator("article")).to_contain_text("published")
    running.config.write_text(f"{running.config.read_text()}\n{idle}")
    expect(page.locator("article h2")).to_have_text(["A bakery", site.url])

    follow(page, site.url)
    follow(page, "Settings")
    page.get_by_label("Name").fill("The zoo")
    page.get_by_label("Run it").select_option("At set times")
    page.get_by_label("Times").fill("0 25 * * *")
    press(page, "Save")
    expect(page.get_by_label("Times")).to_be_focused()
    expect(page.get_by_label("Times")).to_have_accessible_description(re.compile("bad hour"))
    assert fits_a_phone(page)
    page.get_by_label("Times").fill("0 3 1 1 *")
    press(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert running.config.read_text() == (
        f'# Clients\n[[site]]\nurl = "{site.url}"  # Ours\n'
        f'name = "The zoo"\ncron = "0 3 1 1 *"\ntimezone = "UTC"\n\n{idle}'
    )

    show(12)
    follow(page, "Sites")
    press(page, "Run now: The zoo")
    expect(page.locator("h1")).to_have_text("1 of 2 sites needs attention")
    expect(page.locator("article h2")).to_have_text(["The zoo", "A bakery"])
    expect(page.get_by_role("img", name="URLs over 2 runs")).to_be_visible()
    assert fits_a_phone(page)
    follow(page, "The zoo")
    expect(page.locator("#refusal h2")).to_have_text("Publishing would take 18 pages out of the sitemap")
    follow(page, "See all 18")
    expect(page.locator(".rows a")).to_have_text([f"/p/{number}" for number in range(12, 30)])
    page.go_back()
    press(page, "Publish anyway")
    expect(page.locator("h1")).to_have_text("Your sitemap lists 13 pages")

    show(1)
    press(page, "Run now")
    expect(page.locator("h1")).to_have_text("The sitemap was left as it was")
    assert running.post("run", {"action": "override", "run": "2"}).status_code == 409
    assert len(listed_in(running.config.parent / "sitemaps")) == 13
    follow(page, "History")
    expect(page.locator("tbody .badge")).to_have_text(["Refused", "Published", "Refused", "Published"])
    follow(page, "18 removed")
    expect(page.locator(".rows a")).to_have_count(18)
    assert not site.requested("/bakery/")


@pytest.mark.parametrize(
    ("kept_then", "published"),
    [(range(3), range(30)), (range(1, 13), range(30)), (range(14), range(14))],
    ids=["more are lost", "others are lost", "fewer are lost"],
)
def test_publish_anyway_loses_no_page_that_was_not_shown(app, tmp_path, kept_then, published):
    def crawl(pages):
        def answer(url, headers):
            links = "".join(f'<a href="/p/{number}">{number}</a>' for number in pages)
            status = 200 if url.endswith("/") or "/p/" in url else 404
            return response(url, f"<title>{url}</title><p>All about {url}</p>{links}", status)

        with ThreadPoolExecutor() as threads:  # Playwright may have its event loop in this one.
            return threads.submit(crawl_in_process, f"{ORIGIN}/", answer).result()

    running = app(f'[[site]]\nurl = "{ORIGIN}/"\nevery = "never"\n')
    crawl(range(30))
    assert crawl(range(12)).removed == 18
    assert running.post("run", {"action": "override", "run": "2"}).ok
    assert (crawl(kept_then).status == "refused") == (len(published) == 30)
    expected = {f"{ORIGIN}/", *(f"{ORIGIN}/p/{number}" for number in published)}
    assert set(listed_in(tmp_path / "sitemaps")) == expected


def test_any_url_is_explained_and_a_rule_shows_its_cost_before_it_is_saved(site, run, app, page):
    many = [f"/p/{number}" for number in range(60)]
    junk = [f"/print/{number}" for number in range(25)]
    site.page("/", links=["/shop/", "/hidden", *many, *junk])
    site.page("/shop/", links=["/kettle"])
    site.page("/hidden", head='<meta name="robots" content="noindex">')
    site.page("/orphan")
    site.page("/sitemap.xml", type="text/plain", body=f"{site.url}orphan")
    site.route(r"/p/\d+", lambda hit: Reply())
    site.route(r"/print/\d+", lambda hit: Reply(head='<meta name="robots" content="noindex">'))
    config = f'[[site]]\nurl = "{site.url}"\nevery = "never"\nexclude = [\n  "/cart",  # Baskets\n]\n'
    running = app(config)
    for price in ("£15", "£19"):
        site.page("/kettle", main=f"<p>A copper kettle, now for {price} with its lid.</p>")
        run("crawl", site.url)
    site.hits.clear()

    def ask(path):
        follow(page, "Ask about a URL")
        page.get_by_role("textbox").fill(site.origin + path)
        page.keyboard.press("Enter")
        return page.locator(".result")

    page.goto(running.entrance)
    expect(ask("/hidden")).to_contain_text(re.compile("Not listed.*noindex in meta robots", re.DOTALL))
    expect(ask("/orphan")).to_contain_text("only through the site's own sitemap")
    expect(ask("/nowhere")).to_contain_text("no page that the crawl read links to it")
    expect(ask("/kettle")).to_contain_text("the crawl that saw its content change")
    expect(page.locator(".path a")).to_have_text(["/", "/shop/", "/kettle"])
    expect(page.locator(".diff td")).to_contain_text(["now for £15 with", "now for £19 with"])
    expect(page.locator("del, ins")).to_contain_text(["15", "19"])
    assert fits_a_phone(page)

    follow(page, "URLs")
    assert fits_a_phone(page)
    for search, outcome, counts in (
        ("", "", [50, 40]),
        ("/p/", "", [50, 10]),
        ("PRINT 2", "noindex", [None]),
    ):
        page.get_by_role("searchbox").fill(search)
        page.get_by_label("Outcome").select_option(outcome)
        with page.expect_navigation():
            press(page, "Search")
        if counts == [None]:
            expect(page.locator("tbody a").first).to_have_text(re.compile("/print/"))
            continue
        seen = page.locator("tbody a").all_inner_texts()
        follow(page, "Next page")
        expect(page.locator("tbody a")).to_have_count(counts[1])
        assert len({*seen, *page.locator("tbody a").all_inner_texts()}) == sum(counts)

    follow(page, "Rules")
    page.get_by_label("Leave out").fill("/cart\nshop/")
    page.get_by_label("New rule for").fill("/p/5?")
    page.get_by_label("Priority").fill("2")
    press(page, "Show what this would cost")
    expect(page.get_by_label("Leave out")).to_have_accessible_description(re.compile("should start with /"))
    page.get_by_label("Leave out").fill("/cart\n/shop/")
    page.get_by_label("New rule for").fill("/p/5*")
    page.get_by_label("Priority").fill("0.2")
    press(page, "Show what this would cost")
    expect(page.locator("#cost h2")).to_have_text("This would cost 2 of 64 listed pages")
    expect(page.locator("#cost li").nth(1)).to_have_text("/kettleOnly pages that are left out link to it")
    expect(page.locator("#cost li").filter(has_text="priority 0.9 → 0.2")).to_have_count(11)
    page.get_by_label("Leave out").fill("/cart\n/shop/\n/p/0")
    press(page, "Save")
    expect(page.locator("#cost h2")).to_have_text("This would cost 3 of 64 listed pages")
    assert (running.config.read_text(), site.hits) == (config, [])
    assert fits_a_phone(page)
    press(page, "Save")
    follow(page, "Overview")
    press(page, "Apply: /print/*")
    expect(page.locator("#advice .badge")).to_have_text("Applied")
    assert '"/cart",  # Baskets' in running.config.read_text()
    (table,) = tomllib.loads(running.config.read_text())["site"]
    assert table["exclude"] == ["/cart", "/shop/", "/p/0", "/print/*"]
    assert table["rule"] == [{"match": "/p/5*", "priority": 0.2}]
    assert "Published 61 URLs" in run("crawl", site.url).stderr


def test_a_site_and_an_uploaded_table_are_audited(site, app, page):
    site.page("/", links=["/a"])
    site.page("/a")
    site.page("/sitemap.xml", type="text/plain", body=f"{site.url}\n{site.url}a\n")
    page.goto(app(runs_sites=True).entrance)
    follow(page, "Audit")
    page.get_by_label("The site's address").fill(site.url)
    press(page, "Start the audit")
    expect(page.locator("h1")).to_have_text(re.compile(r"The audit found (?!\d+ error)"))

    follow(page, "Audit")
    for content in (
        b"name;price\nkettle;15\n",
        f"\ufeffName;URL\nA;{site.url}a\nB;{site.url}gone\n".encode(),
    ):
        page.get_by_label("A sitemap or a table").set_input_files(
            {"name": "../my pages.csv", "mimeType": "text/csv", "buffer": content}
        )
        press(page, "Start the audit")
        if b"kettle" in content:
            expect(page.locator("#file-about .fault")).to_contain_text("my-pages.csv")
    expect(page.locator("h1")).to_have_text(re.compile("^The audit found 1 error"))
    assert fits_a_phone(page)
    with ZipFile(BytesIO(downloaded(page, "Download the workbook"))) as workbook:
        assert any(b"gone" in workbook.read(name) for name in workbook.namelist())
    assert b"1 error to fix" in downloaded(page, "Download the report")
    with page.expect_popup() as popup:
        follow(page, "Open the report")
    popup.value.get_by_role("navigation").get_by_role("link", name="Findings").click()
    expect(popup.value.locator("#view-findings")).to_contain_text("gone")
