import gzip

import pytest

from sitemapcrawler.publish.robots import SiteRobots
from tests.support.publishing import ROOT, publish, served

LINE = b"Sitemap: https://example.com/sitemap.xml"
RULES = b"User-agent: *\nDisallow: /cart\n"
COPY = RULES + LINE + b"\n"
MANAGED = b"# BEGIN Managed\nUser-agent: GPTBot\nDisallow: /\n# END Managed\n\n"


@pytest.mark.parametrize(
    ("before", "added"),
    [
        (b"", LINE + b"\n"),
        (b"\xef\xbb\xbf", LINE + b"\n"),
        (b"User-agent: *\r\nDisallow: /r\xe8gles", b"\r\n" + LINE + b"\r\n"),
        (b"User-agent: *\r", LINE + b"\r"),
        (b"# " + LINE + b"\n" + LINE + b".gz\n", LINE + b"\n"),
        (b"\xef\xbb\xbf SITEMAP :https://EXAMPLE.com/sitemap.xml # ours", b""),
    ],
)
def test_the_line_is_added_once_and_every_other_byte_stays(tmp_path, before, added):
    (tmp_path / "robots.txt").write_bytes(before)
    publish(tmp_path, [""], memory=publish(tmp_path, [""], site_robots=served(RULES)).state)
    assert (tmp_path / "robots.txt").read_bytes() == before + added


@pytest.mark.parametrize(
    "content", [RULES.decode().encode("utf-16"), gzip.compress(RULES, mtime=0), b"{\\rtf1 a}"]
)
def test_what_is_not_plain_text_is_left_alone_with_a_warning(tmp_path, content):
    (tmp_path / "robots.txt").write_bytes(content)
    assert "not plain text" in publish(tmp_path, [""]).warnings[0]
    assert (tmp_path / "robots.txt").read_bytes() == content


def test_a_copy_follows_the_site_until_it_is_edited(tmp_path):
    robots = tmp_path / "robots.txt"
    staged = publish(tmp_path, [""], site_robots=served(b"Disallow: /old\n"))
    staged = publish(tmp_path, [""], site_robots=served(RULES), memory=staged.state)
    assert (robots.read_bytes(), staged.to_serve, staged.warnings) == (COPY, ("sitemap.xml",), ())
    robots.write_bytes(edited := COPY + b"# mine\n")
    for content in (edited, b"Disallow: /new\n", b""):
        staged = publish(tmp_path, [""], site_robots=served(content), memory=staged.state)
        assert robots.read_bytes() == edited


@pytest.mark.parametrize(
    "site",
    [served(b""), served(b"# Content signals\n"), SiteRobots(b"Disallow: /old\n"), served(MANAGED + COPY)],
)
def test_a_copy_takes_in_no_404_no_bare_comments_no_remembered_rules_and_not_itself(tmp_path, site):
    publish(tmp_path, [""], site_robots=site, memory=publish(tmp_path, [""], site_robots=served(RULES)).state)
    assert (tmp_path / "robots.txt").read_bytes() == COPY


def test_a_copy_keeps_a_rule_that_the_owner_added_to_it_on_the_server(tmp_path):
    staged = publish(tmp_path, [""], site_robots=served(RULES))
    publish(tmp_path, [""], site_robots=served(MANAGED + COPY + b"Disallow: /new\n"), memory=staged.state)
    assert (tmp_path / "robots.txt").read_bytes() == COPY + b"Disallow: /new\n"


def test_copies_from_fresh_machines_do_not_grow_behind_a_cdn(tmp_path):
    deployed = RULES
    for machine in ("first", "second", "third"):
        publish(tmp_path / machine, [""], site_robots=served(MANAGED + deployed))
        deployed = (tmp_path / machine / "robots.txt").read_bytes()
        assert deployed == MANAGED + COPY


def test_a_copy_is_made_beside_any_files_of_ours(tmp_path):
    for name in ("sitemap.xml", ".DS_Store", "report.html"):
        (tmp_path / name).touch()
    options = {"with_": "html,text", "indexnow_key": "0123456789", "report": tmp_path / "report.html"}
    publish(tmp_path, [""], site_robots=served(RULES), **options)
    assert (tmp_path / "robots.txt").read_bytes() == COPY


@pytest.mark.parametrize("site", [served(RULES), served(b""), SiteRobots()])
def test_a_web_root_gets_no_file_that_could_hide_a_generated_one(tmp_path, site):
    (tmp_path / "app.js").touch()
    assert LINE.decode() in publish(tmp_path, [""], site_robots=site).warnings[0]
    assert not (tmp_path / "robots.txt").exists()
    assert publish(tmp_path, [""], site_robots=served(COPY)).warnings == ()


def test_a_site_with_no_robots_file_gets_one_in_any_folder(tmp_path):
    (tmp_path / "app.js").touch()
    staged = publish(tmp_path, [""])
    assert (staged.to_serve, staged.warnings) == (("sitemap.xml", "robots.txt"), ())


def test_a_command_gets_no_copy_so_the_line_is_given(tmp_path):
    staged = publish(tmp_path, [""], site_robots=served(RULES), after_publish="true")
    assert staged.changed_to_serve == ("sitemap.xml",)
    assert LINE.decode() in staged.warnings[0]


def test_a_file_with_only_our_line_is_not_for_a_site_whose_rules_are_unknown(tmp_path):
    staged = publish(tmp_path, [""], site_robots=SiteRobots())
    assert staged.to_serve == ("sitemap.xml",)
    assert "only the Sitemap line" in staged.warnings[0]


def test_robots_is_served_from_the_top_of_the_host(tmp_path):
    files = publish(tmp_path, [""], root=ROOT + "docs/").files
    assert [file.url for file in files] == [ROOT + "docs/sitemap.xml", ROOT + "robots.txt"]


def test_robots_leave_writes_no_file_and_touches_none(tmp_path):
    assert publish(tmp_path, [""], robots="leave").to_serve == ("sitemap.xml",)
    assert not (tmp_path / "robots.txt").exists()
    (tmp_path / "robots.txt").write_bytes(b"# mine\n")
    publish(tmp_path, [""], robots="leave")
    assert (tmp_path / "robots.txt").read_bytes() == b"# mine\n"


def test_an_earlier_copy_in_a_web_root_is_named(tmp_path):
    memory = publish(tmp_path, [""], site_robots=served(RULES)).state
    (tmp_path / "index.php").touch()
    assert (
        "hides the robots.txt" in publish(tmp_path, [""], site_robots=served(COPY), memory=memory).warnings[0]
    )
