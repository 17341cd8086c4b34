import json

import pytest

from sitemapcrawler.audits.finding import Finding
from sitemapcrawler.audits.report import Command, Report
from sitemapcrawler.dates import current_time
from sitemapcrawler.reports.formats import FORMATS


def run_of(*findings):
    return json.loads(
        "".join(FORMATS["sarif"](Report(Command.CHECK, "sitemap.xml", current_time(), findings, 1, 1)))
    )["runs"][0]


@pytest.mark.parametrize(
    ("file", "uri"),
    [
        ("https://example.com:8443/a%20b.xml?p=1", "example.com%3A8443/a%20b.xml%3Fp%3D1"),
        ("{cwd}/public/a b.xml", "public/a%20b.xml"),
        ("public/sitemap.xml", "public/sitemap.xml"),
    ],
)
def test_a_location_is_relative(file, uri, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (result,) = run_of(Finding("file-empty", file.format(cwd=tmp_path), None, None, "Empty."))["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": uri}


def test_past_github_s_limit_errors_come_first_and_the_rest_are_counted():
    warnings = [Finding("page-missing", None, None, f"https://example.com/{n}", "") for n in range(25_000)]
    errors = [Finding("page-error", None, None, f"https://example.com/e{n}", "") for n in range(3)]
    run = run_of(*warnings, *errors)
    levels = [result["level"] for result in run["results"]]
    assert (len(levels), levels.count("error")) == (25_000, 3)
    assert "3 more" in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_each_remote_finding_has_a_fingerprint_of_its_own_and_a_local_one_has_none():
    page = "https://example.com/a"
    files = "https://example.com/sitemap.xml", "https://example.com/sitemap.xml", "sitemap.xml"
    first, second, local = run_of(*(Finding("tag-retired", file, 3, page, "") for file in files))["results"]
    assert first["partialFingerprints"] != second["partialFingerprints"]
    assert "partialFingerprints" not in local
