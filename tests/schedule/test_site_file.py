import pytest

from sitemapcrawler.errors import UsageError
from sitemapcrawler.schedule.site_file import SiteFile

TEXT = """# Everyone
every = "1d"

# The bakery
[[site]]
Site = "https://a.localhost/"  # Since May
out = "a"
Max_Pages = 5

[[site.rule]]  # Offers
match = "/offers/*"
priority = 0.9

# The zoo
[[site]]
url = "https://b.localhost/"
out = "b"
"""


@pytest.fixture
def faults():
    return []


@pytest.fixture
def file(tmp_path, faults):
    (tmp_path / "sites.toml").write_text(TEXT)
    return SiteFile(tmp_path / "sites.toml", [], lambda site: None, faults.append)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_edit_keeps_the_comments_the_spelling_and_the_line_ends(file, line_end):
    file.path.write_bytes(("\ufeff" + TEXT.replace("\n", line_end)).encode())
    rules = [{"match": "/new", "keep": True}, {"match": "/offers/*", "priority": 0.9}]
    site = file.change(file.sites()[0], {"url": "https://c.localhost/", "max-pages": 9, "rule": rules})
    assert [rule.match for rule in site.job.options.rule] == ["/new", "/offers/*"]
    expected = TEXT.replace("//a.", "//c.").replace("= 5", "= 9").splitlines()
    lines = file.path.read_bytes().decode().split(line_end)
    added = ("", "[[site.rule]]", 'match = "/new"', "keep = true")
    assert [line for line in lines if line not in added] == list(filter(None, expected))


def test_removing_a_site_leaves_the_comment_of_the_next(file):
    file.remove(file.sites()[0])
    assert file.path.read_text().endswith(TEXT[TEXT.index("# The zoo") :])
    assert "offers" not in file.path.read_text()


def test_a_change_that_would_break_the_file_is_not_written(file):
    with pytest.raises(UsageError, match="both write"):
        file.change(file.sites()[0], {"out": "b"})
    assert file.path.read_text() == TEXT


def test_a_fault_by_hand_leaves_the_sites_as_they_were_and_is_not_written_over(file, faults):
    before = file.sites()
    file.path.write_text(TEXT + "evry = 1\n")
    assert file.sites() is before
    with pytest.raises(UsageError, match=r"must be mended first.*evry"):
        file.add({"url": "https://c.localhost/", "out": "c"})
    file.path.unlink()
    assert file.sites() is before
    file.path.write_text(TEXT + 'name = "Zoo"\n')
    assert [site.name for site in file.sites()] == ["", "Zoo"]
    assert [bool(fault) for fault in faults] == [True, True, False]
