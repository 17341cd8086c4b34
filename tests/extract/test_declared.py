import pytest

from sitemapcrawler.dates import w3c
from tests.extract.pages import SITE, extract, json_ld

ARTICLE = {"@type": "Article", "dateModified": "2026-03-01"}
OTHER = {"@type": "Article", "dateModified": "2026-03-09"}


def microdata(kind, day, inner="", prop=""):
    date = f"<time itemprop=dateModified datetime=2026-03-0{day}>then</time>"
    return f"<div itemscope {prop} itemtype=https://schema.org/{kind}>{inner}{date}</div>"


@pytest.mark.parametrize(
    ("html", "days"),
    [
        (json_ld([{"@type": "Organization"}, ARTICLE]), [1]),
        (json_ld({"@graph": [{**OTHER, "@type": "WebPage"}, ARTICLE]}), [1, 9]),
        (json_ld({"@type": "WebPage", "mainEntity": ARTICLE}), [1]),
        (json_ld({**ARTICLE, "comment": [OTHER], "isPartOf": OTHER}), [1]),
        (json_ld({"@type": "ItemList", "itemListElement": [OTHER]}), []),
        (json_ld([OTHER, {**ARTICLE, "url": SITE + "/page"}]), [1]),
        (json_ld([OTHER, ARTICLE]), []),
        (json_ld({**OTHER, "url": "/post"}) + "<a href=/post>Read on</a>", []),
        (json_ld({**ARTICLE, "dateModified": "0001-01-01T00:00:00Z"}), []),
        ("<script type=application/ld+json>{{ broken</script>" + json_ld(ARTICLE), [1]),
        (json_ld({"@graph": [7, None, {"@type": None, "dateModified": {}}]}), []),
        ("<meta property=article:modified_time content=2026-03-02>" + json_ld(ARTICLE), [1, 2]),
        (microdata("Article", 1, microdata("Comment", 9, prop="itemprop=comment")), [1]),
        (microdata("WebPage", 2, microdata("BlogPosting", 1)), [1, 2]),
        (microdata("Article", 1) + f"<aside>{microdata('Article', 9)}</aside>", [1]),
        (microdata("Comment", 9), []),
        ("<meta property=og:article:modified_time content=2026-03-02>", [2]),
        ("<meta property=og:updated_time content=1772668800>", [5]),
        ("<meta name=DCTERMS.modified content=2026-03-02>", [2]),
        ("<abbr class=updated title=2026-03-02>Monday</abbr>", [2]),
        ("<p class=dt-updated>Updated: <time datetime=2026-03-02>Monday</time>", [2]),
        ("<p class=updated>Last updated on 2 March 2026", [2]),
        ("<time class=updated datetime=2026-03-02></time><time class=updated datetime=2026-03-09>", []),
        ("<li class=comment><time class=updated datetime=2026-03-09>", []),
        ("<article><h2><a href=/post>Post</a></h2><time class=updated datetime=2026-03-09>", []),
    ],
)
def test_only_the_pages_own_dates_count(html, days):
    assert [moment.day for moment in extract(html).modified] == days


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("20201123T17:03:00Z", "2020-11-23T17:03:00Z"),
        ("2020-9-24", "2020-09-24T00:00:00Z"),
        ("2020-09-26T12:27:14+02:00CET", "2020-09-26T10:27:14Z"),
        ("2020-09-26T07:55:59CDT", "2020-09-26T12:55:59Z"),
        ("2020-09-26CEST07:55:59+02:00", "2020-09-26T05:55:59Z"),
        ("2020/9/26 7:55:59 -3:30", "2020-09-26T11:25:59Z"),
        ("September 24, 2020 1:05 PM", "2020-09-24T13:05:00Z"),
        ("24.09.2020", "2020-09-24T00:00:00Z"),
        ("03/04/2020", None),
        ("2020-09-26T07:55:59IST", None),
        ("2020-13-45", None),
        ("yesterday", None),
    ],
)
def test_a_date_is_read_if_it_has_one_meaning(text, meaning):
    modified = extract(json_ld({**ARTICLE, "dateModified": text})).modified
    assert list(map(w3c, modified)) == ([meaning] if meaning else [])


@pytest.mark.parametrize(
    ("script", "days"),
    [
        ('{"@type": "Article", "dateModified": "2026-03-01", "keywords": ["a, ]",],}', [1]),
        (
            '{"@type": "Article", // the kind\n"url": "//example.com/page", "dateModified": "2026-03-01"}',
            [1],
        ),
        ('{"@type": "Article", "headline": "It\\\'s here", "dateModified": "2026-03-01"}', [1]),
        ('{"@type": "Article", "headline": "The "best" oars" "dateModified": "2026-03-01"}', [1]),
        ("{'@type': 'Article', 'dateModified': '2026-03-01'}", [1]),
        ('{"@type": "ItemList", "name": "A "list"", "item": {"dateModified": "2026-03-01"}}', []),
        ('{"@type": "Blog" [{"dateModified": "2026-03-01"}, {"dateModified": "2026-03-09"}]}', []),
    ],
)
def test_json_ld_that_is_not_strictly_valid_gives_a_date_that_can_only_be_the_pages(script, days):
    facts = extract(f"<script type=application/ld+json>{script}</script>")
    assert [moment.day for moment in facts.modified] == days


@pytest.mark.parametrize(
    ("kind", "declares"), [("NewsArticle", True), ("BlogPosting", True), ("WebPage", False)]
)
def test_only_an_article_declares_a_publication_date(kind, declares):
    facts = extract(json_ld({"@type": kind, "datePublished": "2026-03-01"}))
    assert (facts.published is not None, facts.modified) == (declares, ())


def test_the_class_published_counts_only_when_it_is_alone():
    mark = '<abbr class="stamp published" title="2025-01-10T09:00:00Z">January</abbr>'
    assert extract(mark).marked_published.day == 10
    assert extract(mark * 2).marked_published is None


def test_news_fields_are_read_only_when_asked_for():
    html = "<html lang=zh-Hant><title>Low\x08\n tide</title>"
    html += '<meta property=og:site_name content="Post &amp; Echo">'
    facts = extract(html, with_=("news",))
    assert (facts.language, facts.site_name, facts.headline) == ("zh-tw", "Post & Echo", "Low tide")
    assert (extract(html).headline, extract(html).title) == (None, "Low tide")


def test_an_app_shell_has_scripts_and_nothing_else():
    shell = "<script src=a.js></script><body><noscript>Turn on JavaScript</noscript><div id=root></div>"
    assert extract(shell).app_shell
    assert not extract(shell + "Hello").app_shell
