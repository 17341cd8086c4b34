import subprocess

from tests.support.site import Reply, Site

PDF = {"type": "application/pdf", "body": "%PDF-"}
SCRIPT = "text/javascript"


def test_credentials_stay_on_the_origin_across_redirects_and_cookies_work(site, crawl):
    with Site() as other:
        plain = other.RequestHandlerClass
        other.RequestHandlerClass = type("AnswersPreflights", (plain,), {"do_OPTIONS": plain.do_GET})
        site.page(
            "/",
            headers={"Set-Cookie": ["session=1; HttpOnly", "theme=dark"]},
            main=f"""<script src="/away.js"></script><script src="{other.url}back.js"></script>
            <script>document.cookie = "seen=" + document.cookie.replace("=", "-");
            fetch("{other.url}api", {{ method: "POST", body: "{{}}", headers: {{ "X-App": "1" }} }})
              .then(answer => answer.text()).then(html => document.body.innerHTML = html);
            </script>""",
        )
        site.redirect("/away.js", f"{other.url}library.js", 302)
        other.page("/library.js", type=SCRIPT, body="")
        other.redirect("/back.js", f"{site.url}own.js", 302)
        site.page("/own.js", type=SCRIPT, body="", headers={"Set-Cookie": "from_script=1"})
        allowed = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}
        other.page("/api", body='<a href="/next">Next</a>', headers=allowed)
        site.page("/next", **PDF)

        private = ("--auth", "me:secret", "--header", "X-Key: secret", "--header", "Cookie: given=secret")
        assert crawl(site, "--render", "--user-agent", "probe/1", *private).urls == {"/", "/next"}

    assert {hit.target for hit in other.hits} == {"/library.js", "/back.js", "/api"}
    assert other.requested("/api")[-1].body == b"{}"
    assert not any("authorization" in hit.headers or "secret" in str(hit.headers) for hit in other.hits)
    # The start page is also rendered with none, to see whether the site is public.
    signed_in = [
        hit for hit in site.hits if hit.headers.get("x-key") == "secret" and "authorization" in hit.headers
    ]
    assert [hit.target for hit in site.hits if hit not in signed_in] == ["/", "/away.js", "/own.js"]
    for hit in site.hits + other.hits:
        assert (hit.headers["user-agent"], hit.headers.get("accept-language")) == ("probe/1", None)

    def cookies(path):
        return set(site.requested(path)[0].headers["cookie"].split("; "))

    assert cookies("/own.js") == {"given=secret", "session=1", "theme=dark"}
    assert cookies("/next") > {"given=secret", "session=1", "from_script=1"}
    assert any(cookie.startswith("seen=theme-dark") for cookie in cookies("/next"))


def test_media_popups_downloads_and_whatever_the_rules_forbid_are_never_requested(site, crawl):
    site.robots("User-agent: *\nDisallow: /private")
    site.page(
        "/shop/",
        head='<link rel="stylesheet" href="/style.css"><link rel="prefetch" href="/prefetched">',
        main="""<img src="/photo.png"><video src="/film.mp4" autoplay></video><iframe src="/logout"></iframe>
        <form method="post" action="/order"></form><script>
        for (const url of ["/signout", "/cart?action=delete", "/admin/x", "/private", "/hop"]) fetch(url);
        fetch("/item", { method: "DELETE" });
        navigator.sendBeacon("/beacon");
        new WebSocket(`ws://${location.host}/socket`);
        open("/popup");
        const click = link => Object.assign(document.createElement("a"), link).click();
        click({ href: "/blank", target: "_blank" });
        click({ href: "/file.zip", download: "file.zip" });
        document.forms[0].submit();
        </script>""",
    )
    font = (
        "@font-face { font-family: f; src: url(/font.woff2) } * { font-family: f; background: url(/bg.png) }"
    )
    site.page("/style.css", type="text/css", body=font)
    site.redirect("/hop", "/log-out", 302)

    result = crawl(site, "--render", "--auth", "me:secret", "--exclude", "/admin/*", url=f"{site.url}shop/")
    assert result.urls == {"/shop/"}
    assert {hit.target for hit in site.hits} == {
        "/robots.txt",
        "/shop/",
        "/shop/qzvxkw",
        "/shop/sitemap.xml",
        "/style.css",
        "/hop",
    }


def test_scripts_come_through_the_proxy_and_a_failed_one_is_tried_again(site, crawl):
    replies = [Reply(status=503), Reply(type=SCRIPT, body="document.write('<a href=/next>Next</a>')")]
    site.page("http://shop.localhost/", main='<script src="/app.js"></script>')
    site.route("http://shop.localhost/app.js", lambda hit: replies.pop(0))
    site.page("http://shop.localhost/next", **PDF)

    proxies = {"http_proxy": site.origin, "https_proxy": site.origin}
    result = crawl(site, "--render", url="http://shop.localhost/", env=proxies)
    assert result.urls == {"http://shop.localhost/", "http://shop.localhost/next"}
    assert all(hit.target.startswith("http://shop.localhost/") for hit in site.hits)


def test_insecure_holds_for_scripts(crawl, tmp_path):
    certificate = tmp_path / "site.pem"
    key = ["-newkey", "rsa:2048", "-nodes", "-keyout", certificate, "-subj", "/CN=site"]
    subprocess.run(["openssl", "req", "-x509", *key, "-out", certificate], check=True, capture_output=True)
    with Site(certificate) as site:
        site.page("/", main='<script src="/app.js"></script>')
        site.page("/app.js", type=SCRIPT, body="document.write('<a href=/next>Next</a>')")
        site.page("/next", **PDF)
        assert crawl(site, "--render", "--insecure").urls == {"/", "/next"}
