import csv
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.sitemaps import url, urlset

A, B = "https://example.com/a", "https://example.com/b"
WRONG = "<priority>7</priority>"


def test_many_findings_of_one_kind_read_as_one_group(run):
    sitemap = urlset(*(url(f"{A}{number}", WRONG) for number in range(10_000)))
    lines = run("check", "-", stdin=sitemap, exit=1).stdout.splitlines()
    assert lines[0].startswith("error priority-invalid (10,000)")
    assert lines[-1] == "10,000 errors in 1 file with 10,000 URLs."
    assert len(lines) < 20


def test_text_from_the_file_stays_text_in_every_report(run):
    sitemap = urlset(url("=1+1\x9b[2J&lt;b&gt;"))

    def report(format):
        return run("check", "-", "--format", format, stdin=sitemap, exit=1).stdout

    assert r"=1+1\x9b[2J<b>" in report("text")
    assert next(csv.DictReader(report("csv").splitlines()))["url"] == r"'=1+1\x9b[2J<b>"
    assert json.loads(report("json"))["findings"][0]["url"] == "=1+1\x9b[2J<b>"
    assert "<b>" in ElementTree.fromstring(report("junit")).findtext(".//failure")
    (result,) = json.loads(report("sarif"))["runs"][0]["results"]
    assert result["ruleId"] == "loc-relative"
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 2}


def test_skip_takes_only_real_codes(run):
    assert "1 skipped" in run("check", "-", "--skip", "priority-invalid", stdin=urlset(url(A, WRONG))).stdout
    assert "Did you mean loc-fragment?" in run("check", "-", "--skip", "loc-fragmnet", exit=2).stderr


def test_with_a_baseline_only_new_findings_fail_wherever_the_old_ones_moved(run):
    check = ("check", "-", "--baseline", "known.json")
    assert "--update-baseline" in run(*check, exit=2).stderr
    run(*check, "--update-baseline", stdin=urlset(url(A, WRONG)))
    run(*check, stdin=urlset(url(B), url(A, WRONG)))
    report = json.loads(
        run(*check, "--format", "json", stdin=urlset(url(B, WRONG), url(A, WRONG)), exit=1).stdout
    )
    assert ([finding["url"] for finding in report["findings"]], report["summary"]["known"]) == ([B], 1)


def test_a_baseline_of_format_1_always_opens(run):
    baseline = Path(__file__).parents[1] / "fixtures/baseline-format-1.json"
    assert (
        "1 in the baseline" in run("check", "-", "--baseline", baseline, stdin=urlset(url(A, WRONG))).stdout
    )


@pytest.mark.parametrize(("content", "cause"), [('{"format": 2}', "format 2"), ("notes", "not a baseline")])
def test_a_newer_baseline_or_another_file_is_refused_untouched(run, tmp_path, content, cause):
    (tmp_path / "known.json").write_text(content)
    assert cause in run("check", "-", "--baseline", "known.json", "--update-baseline", exit=2).stderr
    assert (tmp_path / "known.json").read_text() == content


def test_the_report_goes_to_a_file_but_never_over_the_sitemap(run, tmp_path):
    (tmp_path / "sitemap.xml").write_text(urlset(url(A)))
    run("check", "sitemap.xml", "--output", "./sitemap.xml", exit=2)
    assert run("check", "sitemap.xml", "--output", "reports/a.txt").stdout == ""
    assert (tmp_path / "reports/a.txt").read_text() == "No findings in 1 file with 1 URL.\n"


def test_checking_a_file_imports_no_network_or_database_library():
    command = [sys.executable, "-X", "importtime", "-m", "sitemapcrawler", "check", "-"]
    log = subprocess.run(command, input=urlset(url(A)), text=True, capture_output=True, check=True).stderr
    imported = {line.split()[-1] for line in log.splitlines()}
    assert "click" in imported
    assert imported.isdisjoint({"scrapy", "sqlalchemy", "requests"})
