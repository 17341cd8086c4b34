"""What keeps a page that answers 200 out of an index, and what lies behind its entry."""

from tests.support.site import Site
from tests.support.sitemaps import alternate, url, urlset

TOWNS = ["Leeds", "York", "Isle of Wight", "Hull", "Stoke-on-Trent"]
MENU = '<a href="/">Home</a> <a href="/about">About</a> <form action="/search"><input name="q"></form>'


def page(title, content, head="", lang="en"):
    """As an old theme makes it, with no element that tells the frame from the content."""
    top = f'<html lang="{lang}"><title>{title}</title>{head}<div class="menu">{MENU}</div>'
    return (
        f'{top}<div class="body">{content}</div><div class="foot">All rights are reserved by the club.</div>'
    )


def serve(site, bodies, entries=None):
    for path, body in bodies.items():
        site.page(path, body=body)
    listed = (url(site.origin + path, (entries or {}).get(path, "")) for path in bodies)
    site.robots(f"Sitemap: {site.url}sitemap.xml")
    site.page("/sitemap.xml", type="text/xml", body=urlset(*listed))


def test_empty_thin_and_misnamed_pages_are_told_from_those_that_only_look_so(site, audit):
    shell = '<title>App</title><div id="root"></div><script src="/app.js"></script>'
    chapters = "".join(f'<a href="/town/{n}">Chapter {name}</a><br>' for n, name in enumerate(TOWNS))
    two_canonicals = '<link rel="canonical" href="/torn"><link rel="canonical" href="/about">'
    bodies = {
        "/": page("Home", "<p>Welcome to the harbour club.</p>"),
        "/about": page("About", "<p>We have sailed since 1921.</p>"),
        "/blank": page("Blank", ""),
        "/heading": page("Soon", "<h1>Soon</h1>"),
        "/app/a": shell,
        "/app/b": shell,
        "/word": page("Open today?", "<h1>Open today?</h1>No"),
        "/photo": page("Quay", '<h1>Quay</h1><img src="/quay.jpg">'),
        "/chart": page("Chart", '<h1>Chart</h1><svg viewBox="0 0 9 9"><path d="M0 0h9"/></svg>'),
        "/form": page("Join", '<h1>Join</h1><form><input name="email"></form>'),
        "/map": page("Map", '<iframe src="/about"></iframe>'),
        "/list": page("News", '<h1>News</h1><a href="/photo">The quay at dawn</a>'),
        "/contents": page("Contents", f'<h1>Contents</h1><nav>{chapters}<a href="/word">Hours</a></nav>'),
        "/outside": page("Tides", "<main><h1>Tides</h1></main><p>High water is an hour later each day.</p>"),
        "/torn": page("Torn", "<p>It cannot make up its mind.</p>", two_canonicals),
        "/nameless": page("", "<p>Nobody gave this page a name.</p>"),
        "/shop": page("Shop", "<p>Ropes and sails are sold here.</p>"),
        "/shop?page=2": page("Shop", "<p>The anchors are on this page.</p>"),
        "/de/shop": page("Shop", "<p>Hier gibt es Taue und Segel.</p>", lang="de"),
        "/history": page("About", "<p>The first boat was a dinghy.</p>"),
    }
    for number, town in enumerate(TOWNS):
        text = f"<h1>Moorings in {town}</h1><p>We have the best of all moorings in {town}, at any tide.</p>"
        bodies[f"/town/{number}"] = page(f"Moorings in {town}", text)
        card = f'<h2><a href="/town/{number}">Moorings in {town}</a></h2><p>Open all year.</p>'
        bodies[f"/tag/{number}"] = page(f"Tag {number}", f"<p>These pages all have the same tag.</p>{card}")
        bodies[f"/rope/{number}"] = page(
            f"Rope {number}", f"<p>It is strong and soft.</p><p>£{number + 20}</p>"
        )
    serve(site, bodies)
    audited = audit(site, "--skip", "page-orphan")
    assert audited.found == [
        ("canonical-conflict", "/torn"),
        *(("page-empty", path) for path in ("/app/a", "/app/b", "/blank", "/heading")),
        *(("page-thin", f"/town/{number}") for number in range(5)),
        ("title-duplicate", "/about"),
        ("title-duplicate", "/history"),
        ("title-missing", "/nameless"),
    ]
    assert "--render" in audited.about("/app/a")["message"]
    assert audited.about("/torn")["message"] == "It names both /about and /torn"


def test_dead_media_and_failing_links_are_one_finding_each_and_no_unnamed_host_is_asked(site, audit):
    def images(*addresses):
        return "".join(f"<image:image><image:loc>{each}</image:loc></image:image>" for each in addresses)

    with Site() as cdn, Site() as stranger:
        links = ["/docs/a", "/docs/500", "/docs/silent", "/docs/private", "/shop/gone"]
        site.page("/docs/", links=links)
        site.page("/docs/a", main="".join(f'<a href="/docs/500#{n}">Quote</a>' for n in range(30)))
        site.page("/docs/500", status=500)
        site.page("/docs/silent", drop=True)
        site.page("/docs/private", status=401)
        site.page("/docs/fine.jpg", type="image/jpeg", body=b"")
        site.redirect("/docs/moved.jpg", "/docs/lost.jpg")
        own = (site.origin + path for path in ("/docs/fine.jpg", "/docs/moved.jpg", "/img/gone.jpg"))
        entries = (
            url(f"{site.url}docs/", images(*own, f"{cdn.url}a.jpg", f"{stranger.url}b.jpg")),
            url(f"{site.url}docs/a", images(f"{site.url}img/gone.jpg")),
        )
        site.robots(f"Sitemap: {site.url}docs/sitemap.xml")
        site.page("/docs/sitemap.xml", type="text/xml", body=urlset(*entries))
        audited = audit(site, "--host", cdn.url, url=f"{site.url}docs/")
    assert audited.found == [
        ("link-error", "/docs/500"),
        ("link-error", "/docs/silent"),
        ("media-broken", "/docs/moved.jpg"),
        ("media-broken", "/img/gone.jpg"),
        ("media-broken", f"{cdn.url}a.jpg"),
    ]
    assert audited.about("/img/gone.jpg")["message"].endswith("names it for /docs/; /docs/a")
    assert audited.about("/docs/500")["linking_pages"] == {"/docs/": 1, "/docs/a": 30}
    assert audited.about("/docs/500")["message"].count("/docs/a") == 1
    assert audited.notes[0].startswith("1 media file went unchecked on another host.")
    assert (stranger.hits, site.requested("/shop/gone")) == ([], [])


def test_a_broken_set_of_alternates_is_one_finding_in_a_sitemap_a_page_or_a_header(site, audit):
    codes = ("en", "de", "fr", "it")

    def in_page(name):
        return "".join(f'<link rel="alternate" hreflang="{code}" href="/{code}/{name}">' for code in codes)

    in_sitemap = "".join(alternate(code, f"{site.url}{code}/listed") for code in codes)
    bodies, entries = {"/": page("Home", "Welcome")}, {}
    for code in codes:
        wrong_code = '<link rel="alternate" hreflang="en-UK" href="/en/typo">'
        heads = {"mute": in_page("mute"), "dead": in_page("dead"), "typo": in_page("typo") + wrong_code}
        for name, head in {**heads, "listed": ""}.items():
            bodies[f"/{code}/{name}"] = page(f"{name} {code}", f"Number {len(bodies)}", head)
        entries[f"/{code}/listed"] = in_sitemap
    bodies["/it/mute"] = page("Muta", "Niente")
    del bodies["/it/dead"], entries["/it/listed"]
    bodies["/selfless"] = page(
        "Selfless", "Out of itself", '<link rel="alternate" hreflang="de" href="/out">'
    )
    twice = '<link rel="alternate" hreflang="en" href="/twice"><link rel="alternate" hreflang="EN" href="/">'
    bodies |= {"/twice": page("Twice", "In two minds", twice), "/header": ""}
    serve(site, bodies, entries)
    back = '<link rel="alternate" hreflang="en" href="/selfless">'
    site.page("/out", head=f'{back}<link rel="alternate" hreflang="de" href="/out">')
    site.page("/header", headers={"Link": '</header>; rel="alternate"; hreflang="en_GB"'})
    audited = audit(site, "--skip", "page-orphan,link-broken")
    assert audited.found == [
        ("hreflang-conflict", "/twice"),
        ("hreflang-invalid-code", "/de/typo"),
        ("hreflang-invalid-code", "/header"),
        ("hreflang-no-return", "/de/mute"),
        ("hreflang-no-return", "/en/listed"),
        ("hreflang-no-self", "/selfless"),
        ("hreflang-target-bad", "/de/dead"),
    ]
    assert audited.about("/de/mute")["message"].endswith("for /en/mute → /it/mute; /fr/mute → /it/mute")


def test_a_challenge_that_only_its_markup_shows_is_a_wall_also_before_pages_that_were_fine(site, audit):
    paths = ["/a", "/b", "/c"]
    menu = "".join(f'<a href="{path}">Go to {path}</a>' for path in paths)
    serve(
        site, {"/": page("Home", menu)} | {path: page(path, f"All of {path}") for path in [*paths, "/about"]}
    )
    assert audit(site).found == []
    for path in paths:
        site.page(path, body='<meta name="robots" content="noindex"><script src="/check.js"></script>')
    assert audit(site).found == [("bot-wall", "/a")]
