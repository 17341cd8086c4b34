import subprocess
import sys

from tests.support.crawls import listed_in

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
