import subprocess
import sys

from lxml import etree

from tests.support.command import NOW
from tests.support.crawls import listed_in
from tests.support.repository import Repository
from tests.support.servers import nginx

PUBLIC = "https://docs.localhost/manual/"


def test_a_site_built_by_mkdocs_lists_the_pages_of_its_own_sitemap(site, crawl, tmp_path):
    for name in ("index", "install", "guide/index", "guide/first steps", "guide/deep/café"):
        page = tmp_path / "docs" / f"{name}.md"
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(f"# {name}\n\nAll about it.\n")
    (tmp_path / "mkdocs.yml").write_text(f"site_name: Manual\nsite_url: {PUBLIC}\n")
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--quiet"], cwd=tmp_path, check=True)
    theirs = listed_in(tmp_path / "site")
    assert len(theirs) == 5
    assert crawl(site, "--public-url", PUBLIC, url="./site", out="site").urls == set(theirs)


HUGO_THEMES = {
    "plain": "<title>{{ .Title }} | Club</title><nav>MENU</nav>"
    "<main>{{ .Content }}</main><footer>{{ now }}</footer>",
    "bold": '<title>Club: {{ .Title }}</title><div class="side">MENU</div>'
    "<article><h1>{{ .Title }}</h1>{{ .Content }}</article><p>Made with a new theme.</p>",
}


def hugo_repository(path, url):
    """Two commits, of which the second has an edit, a rename and another theme."""
    repository = Repository(path)
    menu = '{{ range site.RegularPages }}<a href="{{ .RelPermalink }}">{{ .Title }}</a>{{ end }}'
    config = f'baseURL = "{url}"\npublishDir = "dist"\ndisableKinds = ["taxonomy", "term"]\n'
    for theme, layout in HUGO_THEMES.items():
        for kind in ("single", "list"):
            repository.write({f"themes/{theme}/layouts/_default/{kind}.html": layout.replace("MENU", menu)})
    for name in ("_index", "fees", "knots", "oars", "tides"):
        repository.write({f"content/{name}.md": f"---\ntitle: On {name}\n---\nAll that we know of {name}.\n"})
    repository.commit("2026-01-01", {"config.toml": f'{config}theme = "plain"'})
    repository.git("mv", "content/oars.md", "content/rowing.md")
    repository.write({"content/fees.md": "---\ntitle: On fees\n---\nJoining is free from now on.\n"})
    repository.commit("2026-02-01", {"config.toml": f'{config}theme = "bold"'})
    return repository


def test_a_hugo_site_gets_true_dates_from_a_fresh_clone(run, tmp_path):
    def dates_of_build(name, commit, *flags):
        repository.git("clone", ".", tmp_path / name)
        repository.git("-C", tmp_path / name, "checkout", commit)
        subprocess.run(["hugo", "--quiet"], cwd=tmp_path / name, check=True)
        places = "--public-url", live.url, "--out", f"{name}/dist", "--state", f"{name}.db"
        run("crawl", f"{name}/dist", *places, "--now", NOW, *flags)
        entries = etree.parse(tmp_path / name / "dist/sitemap.xml").findall("{*}url")
        return {
            entry.findtext("{*}loc").removeprefix(live.origin): entry.findtext("{*}lastmod")
            for entry in entries
        }

    first, second = "2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z"
    unchanged = dict.fromkeys(["/", "/knots/", "/tides/"], first)
    with nginx(tmp_path / "deployed/dist") as live:
        repository = hugo_repository(tmp_path / "repository", live.url)
        dates_of_build("deployed", "HEAD~", "--git", "deployed/content")
        by_git = dates_of_build("by-git", "HEAD", "--git", "by-git/content")
        assert live.take_log() == []
        by_comparing = dates_of_build("by-comparing", "HEAD", "--compare-live")
        run("audit", "by-comparing/dist", "--public-url", live.url)
    assert by_git == unchanged | {"/fees/": second, "/rowing/": first}
    assert by_comparing == unchanged | {"/fees/": NOW, "/rowing/": NOW}
