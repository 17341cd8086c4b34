import json


def test_an_audit_knows_what_the_last_one_listed_and_found(site, run, server):
    def audit(*paths):
        entries = "".join(f"<url><loc>{site.origin}{path}</loc></url>" for path in paths)
        sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
        site.page("/sitemap.xml", type="application/xml", body=sitemap)
        done = run("audit", site.url, "--state", state, "--format", "json", exit=None)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)["summary"]["codes"]

    state, paths = server.new_database(), [f"/{number}" for number in range(30)]
    site.page("/", links=[*paths, "/gone"])
    for path in paths:
        site.page(path)
    assert "link-broken" in audit("/", *paths)
    assert "urls-dropped" in audit("/")
