"""Which of a shop's many addresses are requested and listed, and what the summary advises."""

import random
import shlex
import tomllib
from itertools import count

from tests.support.site import Reply

NOINDEX = '<meta name="robots" content="noindex">'


def shelf(products, links=(), heading="Shop"):
    cards = "".join(f'<li><a href="{path}">The product at {path}</a></li>' for path in products)
    menu = "".join(f'<a href="{link}">choose</a>' for link in links)
    return Reply(
        body=f"<title>{heading}</title><nav>{menu}</nav><main><h1>{heading}</h1><ul>{cards}</ul></main>"
    )


def prose(seed):
    return "".join(random.Random(seed).choices("abcdef ", k=80)) + "."


def article(hit, *groups):
    return Reply(main=f"<h1>{hit.target}</h1><p>{prose(hit.target)}</p>")


def pasted(done):
    """The flags of the advice, which its line of config must agree with."""
    lines = [line.strip() for line in done.said.splitlines()]
    (flags,) = [shlex.split(line) for line in lines if line.startswith("--exclude")]
    (config,) = [tomllib.loads(line.partition(": ")[2]) for line in lines if "toml: exclude =" in line]
    assert config["exclude"] == flags[1::2]
    return flags


def test_filters_that_only_views_link_to_are_cut_off_also_in_a_recrawl_and_paging_is_not(site, crawl, run):
    def view(hit, size):
        own_links = [
            f"/login?next=/shop%3Fsize%3D{size}",
            f"/de/shop?size={size}",
            f"/shop?size={size}&sort=a",
        ]
        return shelf([f"/boot/{int(size) % 3}"], own_links)

    site.page("/", links=["/shop"])
    choices = [f"/shop?size={n}" for n in range(150)] + [f"/shop?page={n}" for n in range(2, 60)]
    first = shelf(["/boot/0", "/boot/1", "/boot/2"], [*choices, "/de/shop", "/shop?sort=a"])
    site.page("/shop", body=first.body)
    site.page("/shop?page=59", body=shelf(["/boot/last"]).body)
    site.route(r"/shop\?size=(\d+).*", view)
    site.route(r"/shop\?.*", lambda hit: shelf(["/boot/1"]))
    site.route(r"/boot/.*", article)
    for _ in range(2):
        site.hits.clear()
        done = crawl(site, "--concurrency", "4")
        assert done.urls == {"/", "/shop", "/boot/0", "/boot/1", "/boot/2", "/boot/last"}
        assert len(site.requested(r"/shop\?size=\d+")) == 150
        assert 20 <= len(site.requested(r"/shop\?size=\d+&sort=a")) <= 75
    cut_off = done.page("/shop?size=99&sort=a")
    assert (cut_off.outcome, cut_off.target, cut_off.status) == ("duplicate", f"{site.url}shop", None)
    assert "keep = true" in run("explain", f"{site.url}shop?size=99", "--state", "state.db").stdout


def test_a_filter_that_has_led_to_a_new_page_is_followed_to_its_end(site, crawl):
    site.page("/", body=shelf(["/boot/0"], [f"/?size={n}" for n in range(120)]).body)
    site.route(r"/\?size=(\d+)", lambda hit, n: shelf([f"/boot/{n if n in ('3', '119') else 0}"]))
    site.route(r"/boot/.*", article)
    assert crawl(site).urls == {"/", "/boot/0", "/boot/3", "/boot/119"}


def test_a_parameter_that_names_both_lists_and_articles_loses_no_article(site, crawl):
    def page(hit, number):
        if int(number) < 1000:
            return shelf([f"/?id={1000 + int(number)}"])
        return Reply(body=f"<title>Shop</title><main><h1>Shop</h1><p>{prose(number)}</p></main>")

    site.page("/", body=shelf([f"/?id={n}" for n in range(100)]).body)
    site.route(r"/\?id=(\d+)", page)
    assert crawl(site, "--concurrency", "2").urls == {"/", *(f"/?id={1000 + n}" for n in range(100))}


def test_a_rule_keeps_what_the_crawler_would_leave_out(site, crawl, tmp_path):
    doubtful = [
        "/?sort=price",
        "/a?x=1&x=1",
        "/b?nonce=7",
        "/cdn-cgi/about",
        "/login",
        "/Pricing",
        "/?page=2",
    ]
    plain_links = [link for link in [*doubtful, "/pricing/", "/pricing"] if link != "/?page=2"]
    site.page("/", body=shelf(["/a"], plain_links).body + '<a rel=nofollow href="/?page=2">2</a>')
    site.route(r"/\?(.*)", lambda hit, query: shelf(["/a", f"/a#{query}"]))
    site.page("/login", main="<h1>Sign in</h1><form><input type=password></form>")
    site.route("(?i)/pricing/?", lambda hit: Reply(body=f"<!--{hit.target}--><h1>Plans</h1><p>Three.</p>"))
    site.route(".*", article)
    assert crawl(site).urls == {"/", "/a", "/Pricing"}
    rules = [f'[[rule]]\nmatch = "{path}"\nkeep = true\n' for path in [*doubtful, "/pricing"]]
    (tmp_path / "sitemapcrawler.toml").write_text("".join(rules))
    assert crawl(site).urls == {"/", "/a", "/pricing", *doubtful}


def test_a_clock_on_every_page_is_no_text_of_a_view_or_a_variant_and_a_price_or_a_size_is(site, crawl):
    seconds = count(100)

    def stamped(body):
        return Reply(body=f"<title>Shop</title>{body}<div class=end>Served at {next(seconds)} s</div>")

    def boot(hit, price, size):
        return stamped(f"<h1>Boot</h1><p>{prose(0)}</p><p>€{price or 20}</p><p>Size {size or 40}</p>")

    def cards(paths):
        return "<h1>Shop</h1>" + "".join(f'<p><a href="{path}">The page at {path}</a></p>' for path in paths)

    boots = ["/boot", "/Boot/", "/boot?from=menu", "/boot?price=21", "/boot?size=41"]
    orders = [f"/shop?order={n}" for n in range(20)]
    site.route("/", lambda hit: stamped(cards(["/shop", *boots]) + "<p>€5</p>"))
    site.route("/shop", lambda hit: stamped(cards([*boots, *orders]) + "<p>€5</p>"))
    site.route(r"/shop\?order=.*", lambda hit: stamped(cards(boots)))
    site.route(r"(?i)/boot/?(?:\?price=(\d+)|\?size=(\d+)|\?from=menu)?", boot)
    done = crawl(site, "--concurrency", "2")
    assert done.urls == {"/", "/shop", "/boot", "/boot?price=21", "/boot?size=41"}


def test_views_do_not_use_up_max_pages(site, crawl):
    site.page("/", body=shelf(["/a"], [f"/?sort={n}" for n in range(5)]).body)
    site.route(r"/\?sort=(\d)", lambda hit, n: shelf(["/a"] * (int(n) + 2)))
    site.page("/a", links=["/b", "/c"])
    site.route("/[bc]", article)
    assert crawl(site, "--max-pages", "3").urls == {"/", "/a", "/b"}


def test_a_session_that_a_redirect_and_the_links_carry_is_dropped(site, crawl):
    tokens = random.Random(1)

    def page(hit, path, session):
        if session:
            return Reply(links=[f"/a?v={session}", f"/b;v={session}?lang=en"], main=f"<p>{prose(path)}</p>")
        session = f"{tokens.getrandbits(96):024x}"
        target = f"{hit.target}{'&' if '?' in hit.target else '?'}v={session}"
        return Reply(status=302, headers={"Location": target, "Set-Cookie": f"visitor={session}; Path=/"})

    site.route(r"(/[ab]?)\??(?:lang=en&?)?(?:v=(\w+))?", page)
    assert crawl(site).urls == {"/", "/a", "/b?lang=en"}


def test_the_start_page_s_session_is_dropped_everywhere_and_a_remembered_product_is_none(site, crawl):
    session, product = "q7m2v9c4k1t8r5b3n6d0", "/item?name=blue-suede-shoes-size-9"
    cookies = [f"visitor={session}", "currency=EUR"]
    site.page("/", headers={"Set-Cookie": cookies}, links=["/a", product])
    site.page("/a", links=[f"/b?s={session}&currency=EUR"])
    site.page(
        product,
        headers={"Set-Cookie": "seen=blue-suede-shoes-size-9"},
        head=f'<link rel="canonical" href="{product}">',
    )
    site.route(r"/(b|item).*", article)
    assert crawl(site).urls == {"/", "/a", "/b?currency=EUR", product}
    assert f"/b?s={session}&currency=EUR" in crawl(site, "--keep-param", "s").urls


def test_pasted_advice_drops_forms_and_the_basket_and_no_page_that_only_junk_leads_to(site, crawl):
    def product(hit, number):
        links = [f"/boot/{number}/review/add/", f"/history?of={number}", "/basket/", f"/tag/{number}"]
        return Reply(links=links, main=f"<h1>Boot {number}</h1><p>{prose(number)}</p>")

    def review_form(hit, number):
        form = "<form><label>Your words</label><textarea></textarea></form>"
        return Reply(main=f"<h1>Boot {number}</h1><p>{prose(number)}</p>{form}")

    site.page("/", links=[f"/boot/{n}/" for n in range(25)] + ["/old"])
    site.page("/basket/", main="<h1>Basket</h1><p>Your basket is empty.</p>")
    site.page("/tag/7", head=NOINDEX, links=["/lonely"])
    site.route(r"/boot/(\d+)/", product)
    site.route(r"/boot/(\d+)/review/add/", review_form)
    site.route(r"/history.*|/tag/.*", lambda hit: Reply(head=NOINDEX))
    site.route("/lonely", article)
    first = crawl(site, "--exclude", "/old")
    assert sorted((each["requests"], each["listed"]) for each in first.summary["patterns"]) == [
        (1, 0),
        (25, 0),
        (25, 25),
    ]
    site.hits.clear()
    second = crawl(site, *pasted(first), "--force")
    assert second.urls == {"/", "/lonely", *(f"/boot/{n}/" for n in range(25))}
    assert not site.requested("/old|/history.*")
    assert second.summary["advice"] == []


def test_a_site_with_nothing_to_gain_gets_no_advice(site, crawl):
    site.robots(f"Sitemap: {site.url}sitemap.xml\n")
    site.page("/", links=[f"/part/{n}" for n in range(40)] + [f"/gone/{n}" for n in range(40)])
    site.route(r"/part/(\d+)", lambda hit, n: Reply(main=f"<h1>Part {n}</h1><p>A spare part of steel.</p>"))
    summary = crawl(site).summary
    assert (summary["patterns"], summary["advice"]) == ([], [])
