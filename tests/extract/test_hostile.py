import pytest

from sitemapcrawler.extract.document import Document
from tests.content.pages import read
from tests.extract.pages import extract, paths

BOLD = "".join(f"<b a={n}>" for n in range(3000))
CROWDED = "<p " + " ".join(f"a{n}" for n in range(50_000)) + ">"
COSTLY = {
    "nested": "<div>" * 100_000,
    "misnested": "<span><div></span></div>" * 50_000,
    "nested in a drawing": "<svg><title>" + "<div>" * 100_000 + "</title>",
    "formatting copied into each paragraph": f"<p>{BOLD}" + "<p>x" * 5000,
    "a long tag copied": f'<p><a title="{"a" * 500_000}">' + "<p>x" * 5000,
    "attributes": "<p " + " ".join(f"a{n}" for n in range(300_000)) + ">",
    "attributes after a quoted bracket": CROWDED.replace("00 ", '00=">" '),
    "attributes after a quote in a comment": f'<!-- <a title=" -->{CROWDED}"',
    "attributes after a quote in noscript": f'<noscript><a title="</noscript>{CROWDED}">',
    "attributes in a template": f"<template>{CROWDED}</template>",
    "attributes copied": f"<p><b {' '.join(f'a{n}' for n in range(250))}>" + "<p>x" * 19_000,
    "formatting that seems closed": "<p>" + BOLD.replace(">", ' b=">x</b>">') + "<p>x" * 5000,
    "a little formatting copied very often": "<p>" + "<b><i><u><s>" * 3 + "<p>x" * 300_000,
    "tags": "<br>" * 500_000,
}


@pytest.mark.parametrize("name", COSTLY)
def test_costly_markup_loses_no_link(name):
    end = "<!-- <a href=/no> --><script>'<a href=/no>'</script><a title='>' href=/last>z</a>"
    page = extract(f"<title>T</title><link rel=canonical href=/first>{COSTLY[name]}{end}")
    assert (sorted(paths(page.links)), page.title) == (["/first", "/last"], "T")
    assert page.html is None or read(page.html).blocks


def test_a_long_honest_page_with_omitted_end_tags_is_parsed_whole():
    rows = "".join(f"<tr><td><font size=2>{n}<td><a href=/{n}>x</a>" for n in range(10_000))
    page = extract(f"<table>{rows}</table>")
    assert (len(page.links), page.warnings) == (10_000, ())


@pytest.mark.slow
def test_a_long_base_does_not_multiply_a_page_s_addresses_without_limit():
    page = extract(f"<base href=/{'a' * 1_900}/>" + "".join(map("<p><a href={}>x</a>".format, range(40_000))))
    assert 30_000 < len(page.links) < 34_000
    assert "too many links" in page.warnings[0]


@pytest.mark.slow
def test_nor_those_of_its_images():
    page = read(f"<base href=/{'a' * 1_900}/>" + "".join(map("<img src={}>".format, range(40_000))))
    assert 30_000 < len(page.images) < 34_000


def test_deep_json_is_passed_over():
    page = extract(f"<script type=application/ld+json>{'[' * 100_000}</script><a href=/a>")
    assert paths(page.links) == ["/a"]
    assert "JSON-LD" in page.warnings[0]


def test_a_validator_that_cannot_be_stored_is_dropped():
    assert extract(headers={"etag": '"\udcff\0"'}).etag is None


@pytest.mark.parametrize("end", [b"<meta", b"<META"])
def test_a_page_that_ends_in_the_name_of_a_meta_is_read(end):
    assert Document.of(b"<title>Cut</title>" + end, "text/html", xhtml=False).title == "Cut"
