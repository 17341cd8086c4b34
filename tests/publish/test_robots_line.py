import pytest

from tests.support.publishing import ROOT, publish

LINE = b"Sitemap: https://example.com/sitemap.xml"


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
    publish(tmp_path, [""], memory=publish(tmp_path, [""], site_robots=b"# site\n").memory)
    assert (tmp_path / "robots.txt").read_bytes() == before + added


def test_utf16_is_left_alone_with_a_warning(tmp_path):
    (tmp_path / "robots.txt").write_text("User-agent: *", "utf-16")
    assert "UTF-16" in publish(tmp_path, [""]).warnings[0]
    assert (tmp_path / "robots.txt").read_text("utf-16") == "User-agent: *"


def test_a_copy_follows_the_site_until_it_is_edited(tmp_path):
    robots = tmp_path / "robots.txt"
    staged = publish(tmp_path, [""], site_robots=b"# one\n")
    staged = publish(tmp_path, [""], site_robots=b"# two\n", memory=staged.memory)
    assert robots.read_bytes() == b"# two\n" + LINE + b"\n"
    robots.write_bytes(edited := robots.read_bytes() + b"# mine\n")
    for served in (edited, b"# three\n", b""):
        staged = publish(tmp_path, [""], site_robots=served, memory=staged.memory)
        assert robots.read_bytes() == edited


def test_a_file_with_only_our_line_is_not_for_upload_to_a_public_url(tmp_path):
    staged = publish(tmp_path, [""], site_robots=None, public_url=ROOT)
    assert staged.to_upload == ("sitemap.xml",)
    assert "only the Sitemap line" in staged.warnings[0]


def test_a_site_with_no_robots_file_brings_no_warning(tmp_path):
    staged = publish(tmp_path, [""], site_robots=b"", public_url=ROOT)
    assert (staged.to_upload, staged.warnings) == (("sitemap.xml", "robots.txt"), ())


def test_robots_is_served_from_the_top_of_the_host(tmp_path):
    files = publish(tmp_path, [""], root=ROOT + "docs/").files
    assert [file.url for file in files] == [ROOT + "docs/sitemap.xml", ROOT + "robots.txt"]
