import pytest

from sitemapcrawler.content.page import check_selectors
from sitemapcrawler.content.template import learn
from sitemapcrawler.errors import UsageError
from sitemapcrawler.options.fields import Options
from tests.content.pages import difference, read

WOODS = ("ash", "elm", "oak", "fir", "yew", "teak")


@pytest.mark.parametrize(
    "page",
    [
        "<p>{}</p><main>Text</main>",
        "<p>{}</p><div role=main>Text</div>",
        "<main>Text<nav>{0}</nav><aside>{0}</aside><div role=navigation>{0}</div></main>",
        "<main>Text<script>{0}</script><style>{0}</style><button>{0}</button><textarea>{0}</textarea></main>",
        "<header>{0}</header><p>Text</p><footer>{0}</footer><div role=banner>{0}</div>",
        "<main>Text<dialog>{0}</dialog></main>",
    ],
)
def test_the_frame_does_not_count(page):
    assert not difference(page.format("one"), page.format("two"))


@pytest.mark.parametrize(
    "page",
    [
        "<main><header><h1>{}</h1></header>Text</main>",
        "<article><header><h1>{}</h1></header>A longer text</article>",
        "<div class=entry-header>{}</div><p>A longer text</p>",
        "<body class='sidebar has-sidebar'><p>{}",
        "<p>Hi</p><div id=page-header-and-content><p>The text is {}</p></div>",
        "<nav>Never closed<p>{}",
        "<section><h1>Oars</h1><p>{}</p></section><main>Text</main>",
    ],
)
def test_the_content_counts_whatever_wraps_it(page):
    assert difference(page.format("one"), page.format("two"))


def template_of(page):
    return learn([read(page.format(wood=wood, extra=""), f"/{wood}") for wood in WOODS])


def test_a_container_of_links_on_every_page_is_the_frame_whatever_it_is_called():
    page = (
        "<title>{wood}</title><div class=x1><a href=/a>All our boats</a><p>{extra}</p></div>"
        "<div class=sidebar><h1>{wood}</h1><p>We saw {wood} by hand.</p></div>"
    )
    template, before = template_of(page), page.format(wood="ash", extra="")
    assert not difference(before, page.format(wood="ash", extra="Sale"), template=template)
    assert difference(before, before.replace("by hand", "by steam"), template=template)


def test_an_image_that_many_pages_show_may_come_and_go():
    page = "<title>{wood}</title><main><p>We saw {wood} by hand.</p><img src=/offline.png>{extra}</main>"
    template, before = template_of(page), page.format(wood="ash", extra="")
    assert not difference(before, before.replace("<img src=/offline.png>", ""), template=template)
    assert difference(before, page.format(wood="ash", extra="<img src=/ash.jpg>"), template=template)


def test_a_header_whose_heading_is_the_sites_name_is_no_hero():
    page = "<title>{wood} – Yard</title><header><h1>Yard</h1><p>Boats{extra}</p></header><main>{wood}</main>"
    before, after = page.format(wood="ash", extra=""), page.format(wood="ash", extra=" and oars")
    assert not difference(before, after, template=template_of(page))


def test_white_space_and_inline_markup_do_not_count():
    assert not difference("<p>High water at noon.", "<div><p>\n<b>High</b>&nbsp;wa<i>ter</i>  at noon.")


@pytest.mark.parametrize("first_cell", ["", "<img src=/oar.jpg>", "<p>Oars</p>"])
def test_minifying_a_table_changes_nothing(first_cell):
    table = "<table> <tr> <td> {} </td> <td> Ash </td> <td> </td> <td> 240cm </td> </tr> </table>"
    assert not difference(table.format(first_cell), table.replace(" ", "").format(first_cell))


def test_a_value_that_moves_to_another_row_is_a_change():
    prices = "<table><tr><td>Tea<td>{}<tr><td>Jam<td>{}"
    assert difference(prices.format(1, 2), prices.format(2, 1))


def test_a_selector_names_the_content():
    page = "<main>{}<div class=post>One<div class=post>{}</div></div></main>"
    assert not difference(page.format("Ad", "Two"), page.format("Offer", "Two"), content_selector=".post")
    assert difference(page.format("Ad", "Two"), page.format("Ad", "Three"), content_selector=".post")


def test_with_a_selector_that_matches_nothing_the_usual_content_counts():
    assert difference("<p>One", "<p>Two", content_selector="#none")


def test_a_broken_selector_is_a_usage_error():
    with pytest.raises(UsageError, match="--content-selector"):
        check_selectors(Options(content_selector="div >> ["))
