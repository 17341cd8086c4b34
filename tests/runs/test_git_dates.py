import pytest

from sitemapcrawler.errors import UsageError
from sitemapcrawler.runs.git_dates import check_history, commit_dates, sources_of
from tests.support.repository import Repository

PUBLIC = "https://docs.localhost/"


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository")


def days(folder, *pages):
    dates = commit_dates(folder, {page: page for page in pages})
    return {page: f"{date:%m-%d}" for page, date in dates.items()}


@pytest.mark.parametrize(
    "sources",
    [
        {"docs/intro/": "docs/intro.md"},
        {"docs/intro/": "intro.mdx"},
        {"docs/intro.html": "docs/intro/index.rst"},
        {"docs/intro": "01-intro.md", "docs/": "index.md"},
        {"": "_index.md", "caf%C3%A9-au-lait/": "Café au lait.md"},
        {"": "README.md", "guide/": "guide/README.md"},
        {"2026/03/01/launch.html": "_posts/2026-03-01-launch.md"},
        {"blog/launch/": "_posts/2026-03-01-launch.md"},
        {"2025/01/01/plans/": "2025-01-01-plans.md", "2026/01/01/plans/": "2026-01-01-plans.md"},
        {"a/intro/": "a/intro.md", "b/intro/": "b/intro.md"},
        {"intro/": "intro.md", "fr/intro/": None},
        {"docs/intro": "intro.md", "docs/setup": "setup.md", "tags/intro": None},
        {"rules.pdf": "static/rules.pdf", "rules/": "content/rules.md"},
    ],
    ids=str,
)
def test_a_source_is_found_by_the_pages_path(sources):
    found = sources_of({page: page for page in sources}, filter(None, sources.values()))
    assert found == {page: source for page, source in sources.items() if source}


@pytest.mark.parametrize(
    ("pages", "sources"),
    [
        (["intro/"], ["intro.md", "intro/index.md"]),
        (["intro/"], ["a/intro.md", "b/intro.md"]),
        (["v1/intro/", "v2/intro/"], ["intro.md"]),
        (["tags/boats/"], ["posts/boats.md"]),
        (["2025/01/01/plans/"], ["2026-01-01-plans.md"]),
        ([""], ["README.md"]),
    ],
    ids=str,
)
def test_a_doubtful_match_is_none(pages, sources):
    assert sources_of({page: page for page in pages}, sources) == {}


def test_a_rename_or_a_new_mode_is_no_change_but_an_edit_on_the_way_is(repository):
    repository.commit("2026-01-01", {"old/a.md": "A", "docs/b.md": "B", "docs/c.md": "C", "docs/d.md": "D"})
    repository.git("mv", "old/a.md", "docs/first.md")
    repository.git("mv", "docs/b.md", "docs/second.md")
    (repository.path / "docs/c.md").chmod(0o755)
    repository.commit("2026-02-01", {"docs/second.md": "B, edited"})
    repository.git("mv", "docs/first.md", "docs/moved.md")
    repository.commit("2026-03-01", {"docs/d.md": "D, edited", "docs/copy.md": "C"})
    found = days(repository.path / "docs", "moved/", "second/", "c/", "d/", "copy/")
    assert found == {"moved/": "01-01", "second/": "02-01", "c/": "01-01", "d/": "03-01", "copy/": "03-01"}


def test_a_merge_counts_only_for_what_it_changed_itself(repository):
    lines = "".join(f"Line {number}\n" for number in range(9))
    repository.commit("2026-01-01", {"a.md": "A", "both.md": lines, "old.md": f"Old\n{lines}", "b.md": "B"})
    repository.git("switch", "--create", "branch")
    repository.commit("2026-02-01", {"a.md": "A2", "both.md": f"Top\n{lines}", "old.md": f"New\n{lines}"})
    repository.commit("2026-02-15", {"b.md": "Thrown away by the merge"})
    repository.git("switch", "main")
    repository.git("mv", "old.md", "new.md")
    repository.commit("2026-03-01", {"both.md": f"{lines}End\n"})
    repository.git("merge", "--no-commit", "branch")
    repository.commit("2026-04-01", {"b.md": "B"})
    found = days(repository.path, "a/", "both/", "new/", "b/")
    assert found == {"a/": "02-01", "both/": "04-01", "new/": "02-01", "b/": "01-01"}


def test_what_is_not_committed_and_a_link_get_no_date(repository):
    (repository.path / "link.md").symlink_to("clean.md")
    repository.commit("2026-01-01", {"clean.md": "A", "edited.md": "B", "staged.md": "C"})
    repository.write({"edited.md": "B2", "staged.md": "C2", "new.md": "D"})
    repository.git("add", "staged.md")
    assert days(repository.path, "clean/", "edited/", "staged/", "new/", "link/") == {"clean/": "01-01"}


def test_a_committed_build_is_no_source(repository):
    repository.commit("2026-01-01", {"docs/a.md": "A", "dist/a/index.html": "A"})
    repository.commit("2026-02-01", {"dist/a/index.html": "A in a new theme"})
    assert commit_dates(repository.path, {"a/": "a/"}, repository.path / "dist")["a/"].month == 1


def test_a_history_that_cannot_be_had_is_wrong_usage(repository, tmp_path, monkeypatch):
    for folder in (tmp_path, tmp_path / "missing", repository.path):
        with pytest.raises(UsageError, match="git repository with commits"):
            check_history(folder)
    repository.commit("2026-01-01", {"a.md": "A"})
    repository.commit("2026-02-01", {"a.md": "B"})
    repository.git("clone", "--depth", "1", repository.path.as_uri(), tmp_path / "shallow")
    with pytest.raises(UsageError, match="fetch-depth"):
        check_history(tmp_path / "shallow")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UsageError, match="not on PATH"):
        check_history(repository.path)


def test_git_ranks_after_a_declared_date_and_before_a_sitemaps(repository, site, crawl):
    repository.commit("2026-02-01", {"docs/plain.md": "A", "docs/declared.md": "B"})
    entries = "".join(
        f"<url><loc>{PUBLIC}{name}.html</loc><lastmod>2026-03-01</lastmod></url>"
        for name in ("plain", "declared", "generated")
    )
    repository.write(
        {
            "dist/index.html": "Home",
            "dist/plain.html": "Plain",
            "dist/declared.html": '<meta property="article:modified_time" content="2026-01-01">Declared',
            "dist/generated.html": "Generated",
            "dist/sitemap.xml": f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>',
        }
    )
    done = crawl(site, "--public-url", PUBLIC, "--git", "repository", url="repository/dist")
    sources = {url.removeprefix(PUBLIC): page.lastmod_source for url, page in done.pages.items()}
    assert sources == {
        "": None,
        "plain.html": "git",
        "declared.html": "declared",
        "generated.html": "sitemap",
    }
    assert "It has none for 2" in done.said
