import zipfile
from datetime import date

import pytest
import xlsxwriter

from sitemapcrawler import UsageError, read_sitemap
from sitemapcrawler.inputs.formats import read_pairs
from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs.build import build
from tests.support.publishing import NOW, ROOT, children

A, B = ROOT + "tea", ROOT + "cake"


@pytest.fixture
def saved(tmp_path):
    """Text is saved as it is, and a dictionary as the sheets of a workbook."""

    def saved(content):
        path = tmp_path / "table"
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8")
            return path
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as workbook:
            for name, rows in content.items():
                sheet = workbook.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return path

    return saved


def locations(path, **options):
    return [entry.loc for entry in read_sitemap(path, public_url=ROOT, **options)]


@pytest.mark.parametrize(
    "content",
    [
        f"Top pages,Clicks,CTR\n{A},3,1%\n{B},0,0%\n",
        f"Klicks;Die häufigsten Seiten;CTR\n3;{A};1,5 %\n0;{B};0 %\n",
        f"上位のページ,クリック数\n{A},3\n{B},0\n",
        f"Pages, all of them;;\n;;\nStrona;Uwagi;Data\n{A};a, b;\n{B};;\n",
        f"Address,Canonical Link Element 1\n{A},{B}\n{B},{B}\n",
        f"Страница,Копия,Редирект\n{A},{A},\n{B},{B},{A}\n",
        "# ----\n# Pages, and screens\n\nPage path and screen class,Views\n/tea,3\n(not set),2\n/cake,1\n",
        f"{A}\t2026-01-05\n{B}\t\n{B}\t2026-01-05\n",
        "Seite,Aufrufe\nexample.com/tea,3\nexample.com/cake,1\n",
        f'{{"loc": "{A}"}}\n{{"loc": "{B}"}}\n',
        {"Queries": [["Query", "Clicks"], ["tea", 3]], "Seiten": [["Seite", "Klicks"], [A, 3], [B, 0]]},
        {"Table": [["URL"], [A], [B]], "Metadata": [["Property", "Value"], ["Sitemap", ROOT + "s.xml"]]},
        {"urls": [["url", "status"], [A, 200]], "urls (2)": [["url", "status"], [B, 200]], "empty": []},
        {"Sheet1": [[], [None, "Our pages"], [], [None, "Nr", "Sida"], [None, 1, A], [None, 2, B]]},
        {"Sheet1": [[A], [B]]},
        {"Tabelle": [["URL"], [A], [B]], "Filter": [["Filter", "Wert"], ["Typ", "Web"], ["Seite", ROOT]]},
        f"Die häufigsten Seiten\n{A}\n{B}\n",
        f"上位のページ\n{A}\n{B}\n",
        f"{A},Green tea\n{B},Cake\n",
        f"{A};12;3\n{B};7;4\n",
    ],
)
def test_the_url_column_is_found_by_its_values(saved, content):
    assert list(dict.fromkeys(locations(saved(content)))) == [A, B]


def test_two_columns_of_urls_are_a_doubt_that_column_settles(saved):
    path = saved(f"Quelle,Ziel\n{A},{B}\n")
    with pytest.raises(UsageError, match=r'"Quelle" and "Ziel" hold URLs.*--column'):
        locations(path)
    assert locations(path, column="ziel") == locations(path, column="2") == [B]
    with pytest.raises(UsageError, match=r'no column is called "Seite".*"Quelle", "Ziel"'):
        locations(path, column="Seite")


def test_a_number_after_every_url_is_a_doubt_that_column_or_a_header_settles(saved):
    lines = [f"{A},12", f"{B},7", f"{A}pot,0"]
    with pytest.raises(UsageError, match="add --column 1"):
        locations(saved("\n".join(lines)))
    assert locations(saved("\n".join(lines)), column="1") == [A, B, f"{A}pot"]
    assert locations(saved("\n".join(["url", *lines]))) == lines
    assert locations(saved("\n".join([ROOT, *lines]))) == [ROOT, *lines]


def test_a_table_whose_links_show_no_address_is_no_empty_list(saved):
    with pytest.raises(UsageError, match="no row has a URL"):
        locations(saved({"1": [["Page"], ["Home"], ["Tea"]]}))


def test_a_date_is_read_under_a_heading_with_a_remark_and_as_a_spreadsheet_s_number(saved):
    path = saved(f"Page;Last modified (UTC);Change freq.\n{A};46104;daily\n{B};46104,75;daily\n")
    assert [(f"{entry.lastmod:%F %R}", entry.changefreq) for entry in read_sitemap(path)] == [
        ("2026-03-23 00:00", "daily"),
        ("2026-03-23 18:00", "daily"),
    ]


def test_two_sheets_of_urls_are_a_doubt_that_column_settles(saved):
    path = saved({"Old": [["URL"], [A]], "New": [["URL"], [B]]})
    with pytest.raises(UsageError, match='"Old" and "New" hold URLs'):
        locations(path)
    assert locations(path, column="New!") == locations(path, column="new!URL") == [B]


def test_build_takes_a_workbook_s_dates_and_leaves_out_what_it_calls_not_indexable(saved, tmp_path):
    rows = [["Adresse", "Status Code", "Indexierbarkeit", "Last Modified", "Priority"]]
    rows += [[A, 200, "Indexierbar", date(2026, 4, 3), 0.8], [B, 200, "Nicht indexierbar"], ["/old", 301]]
    summary = build(str(saved({"1": rows})), Options(public_url=ROOT, out=tmp_path / "out", now=NOW))
    entries = children(tmp_path / "out/sitemap.xml")
    assert entries == [{"loc": A, "lastmod": "2026-04-03T00:00:00Z", "priority": "0.8"}]
    assert [(each.count, each.reason) for each in summary.reasons] == [
        (2, "marked as not indexable in the table")
    ]


def test_the_day_of_google_s_last_crawl_is_no_lastmod(saved):
    assert [entry.lastmod for entry in read_sitemap(saved(f"URL,Last crawled\n{A},2026-01-05\n"))] == [None]


def test_a_workbook_that_would_fill_the_memory_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "large", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/workbook.xml", bytes(210 * 1024 * 1024))
    with pytest.raises(UsageError, match="unpacks to over 209,715,200 bytes"):
        locations(tmp_path / "large")
    with xlsxwriter.Workbook(tmp_path / "sparse") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", A)
        sheet.write("XFD1048576", B)
    with pytest.raises(UsageError, match="spans over 10,000,000 cells"):
        locations(tmp_path / "sparse")


@pytest.mark.parametrize(
    "content",
    ["/a,/b\n", f"{A},{B}\n", "alt;neu\n/a;/b\n", "New URL,Old URL\n/b,/a\n", "from,note,to\n/a,/c,/b\n"],
)
def test_a_map_gives_the_old_url_and_then_the_new(saved, content):
    with saved(content).open("rb") as file:
        assert [pair[1:] for pair in read_pairs(file)] in ([("/a", "/b")], [(A, B)])


def test_a_long_text_counts_once_for_each_cell_that_shares_it(tmp_path):
    def workbook_with(copies):
        with xlsxwriter.Workbook(tmp_path / "notes") as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_column("A1", ["url", *[A] * 8_000])
            sheet.write_column("B1", ["note", *["x" * 32_000] * copies])
        return tmp_path / "notes"

    assert len(locations(workbook_with(copies=10))) == 8_000
    with pytest.raises(UsageError, match="unpacks to over"):
        locations(workbook_with(copies=8_000))


@pytest.mark.parametrize(("days", "shown_as"), [(-1e300, "yyyy-mm-dd"), (1e9, "[h]:mm")])
def test_a_date_or_duration_out_of_range_is_named_by_its_row(tmp_path, days, shown_as):
    with xlsxwriter.Workbook(tmp_path / "dates") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("A1", ["url", A, B])
        sheet.write_number("B3", days, workbook.add_format({"num_format": shown_as}))
    with pytest.raises(UsageError, match="line 3: a date or a duration is out of range"):
        locations(tmp_path / "dates")


@pytest.mark.parametrize(
    "content",
    [
        f"url;MIME Type\n{A};Text/HTML\n{B};Application/PDF\n{ROOT}a.css;Text/CSS\n",
        f"url,Content type\n{A},News/Events\n{B},\n{ROOT}a.png, image/png\n",
        f'{{"url": "{A}"}}\n{{"url": "{B}"}}\n{{"url": "a.png", "content_type": "image/png"}}',
    ],
)
def test_build_leaves_out_the_rows_whose_media_type_is_no_page(saved, tmp_path, content):
    summary = build(str(saved(content)), Options(public_url=ROOT, out=tmp_path / "out", now=NOW))
    assert summary.outcomes == {"listed": 2, "not-a-page": 1}
