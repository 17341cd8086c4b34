from datetime import UTC, datetime

import pytest

from sitemapcrawler.sitemap.entry import Video
from tests.content.pages import read
from tests.extract.pages import SITE, extract, json_ld, paths

VIDEO = {
    "@type": "VideoObject",
    "name": "Oars",
    "description": "How",
    "thumbnailUrl": "/t.jpg",
    "contentUrl": "/v.mp4",
}
PLAIN = Video(SITE + "/t.jpg", "Oars", "How", SITE + "/v.mp4")
OPEN_GRAPH = """<meta property=og:title content=Oars><meta property=og:description content=How>
    <meta property=og:image content=/t.jpg><meta property=og:video content=/v.mp4>"""
ELEMENT = (
    "<title>Oars</title><meta name=description content=How><video poster=t.jpg><source src=v.mp4></video>"
)
MICRODATA = """<div itemscope itemtype=https://schema.org/VideoObject><h2 itemprop=name>Oars</h2>
    <meta itemprop=description content=How><img itemprop=thumbnailUrl src=/t.jpg>
    <link itemprop=contentUrl href=/v.mp4></div>"""


def with_videos(html):
    return extract(html, with_=("videos",))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<img src=blank.gif data-src=/a.jpg><noscript><img src=/a.jpg></noscript>", ["/a.jpg"]),
        ('<img src="data:image/gif;base64,R0"><img src=""><img src=/p.gif width=1 height=1>', []),
        ('<img srcset="/w_4,h_3/a.jpg 400w,/w_12,h_9/a.jpg 1200w">', ["/w_12,h_9/a.jpg"]),
        ('<picture><source srcset="/a.webp, /b.webp 2x"><img></picture>', ["/b.webp"]),
        ('<img src="//cdn.example/café 1.jpg">', ["https://cdn.example/caf%C3%A9%201.jpg"]),
    ],
)
def test_each_image_gives_one_real_address(html, expected):
    assert paths(read(html).images) == expected


def test_images_stop_at_a_thousand(site, crawl):
    site.page("/", main="".join(f"<img src=/{n}.jpg>" for n in range(1200)))
    done = crawl(site, "--with", "images")
    assert done.files["sitemap.xml"].count(b"<image:loc>") == 1000
    assert any("1,000 images" in warning for warning in done.summary["warnings"])


@pytest.mark.parametrize(
    "html",
    [
        json_ld({"@type": "Article", "video": VIDEO}),
        OPEN_GRAPH,
        ELEMENT,
        MICRODATA,
        json_ld(VIDEO) + OPEN_GRAPH + ELEMENT,
    ],
)
def test_every_source_gives_the_video_once(html):
    assert with_videos(html).videos == (PLAIN,)


def test_optional_video_fields_are_converted():
    more = {
        "duration": "PT1H2M3S",
        "uploadDate": "2026-03-01T10:00:00+01:00",
        "aggregateRating": {"ratingValue": "9", "bestRating": 10},
        "interactionStatistic": {"interactionType": {"@type": "WatchAction"}, "userInteractionCount": 8310},
        "keywords": "rowing, boat repair",
        "isFamilyFriendly": False,
    }
    (video,) = with_videos(json_ld(VIDEO | more)).videos
    assert (video.duration, video.rating, video.view_count, video.family_friendly) == (3723, 4.5, 8310, False)
    assert (video.publication_date, video.tags) == (
        datetime(2026, 3, 1, 9, tzinfo=UTC),
        ("rowing", "boat repair"),
    )


def test_oversized_video_values_are_made_valid():
    more = {"name": "\0\ud800" + "x" * 300, "duration": "PT11H", "keywords": list(range(40))}
    (video,) = with_videos(json_ld(VIDEO | more)).videos
    assert (video.title, video.duration, len(video.tags)) == ("x" * 100, None, 32)


@pytest.mark.parametrize(
    ("change", "named"), [({"thumbnailUrl": None}, "thumbnail"), ({"contentUrl": "/page"}, "player")]
)
def test_an_incomplete_video_is_left_out_and_the_field_named(change, named):
    facts = with_videos(json_ld(VIDEO | change))
    assert facts.videos == ()
    assert named in facts.warnings[0]


def test_only_the_pages_own_images_are_listed():
    body = """<header><img src=/logo.png><noscript><img src=/pixel.gif></noscript></header>
        <h1>Mug</h1><a href=/large.jpg><img src=/mug.jpg></a><button><img src=/side.jpg></button>
        <noscript><img src=/lazy.jpg></noscript><p>Stoneware, glazed by hand.</p>
        <ul><li><a href=/bowl><img src=/bowl.jpg><noscript><img src=/bowl-2.jpg></noscript>Bowl</a></ul>"""
    assert paths(read(body).images) == ["/mug.jpg", "/side.jpg", "/lazy.jpg"]
