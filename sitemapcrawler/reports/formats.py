"""The formats of a report. Each is a function that gives the text in pieces."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from io import StringIO
from typing import TextIO

from click import style

from sitemapcrawler.audits.codes import Severity
from sitemapcrawler.audits.finding import FIELDS, Finding
from sitemapcrawler.audits.report import Report
from sitemapcrawler.audits.sample import estimate
from sitemapcrawler.dates import w3c
from sitemapcrawler.reports import sarif
from sitemapcrawler.sitemap.write.writer import escaped
from sitemapcrawler.text import counted, printable, shortened, spreadsheet_cell, without_passwords

MAX_EXAMPLES = 5
MAX_CHANGES_NAMED = 10
MAX_SHOWN_LENGTH = 1_000
MAX_LINES_PER_CASE = 1_000

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTICE: "cyan"}


def _text(report: Report) -> Iterator[str]:
    """What is new and what was fixed, and then a group for each code, with a count and examples."""
    if report.since:
        yield style(f"Since the audit of {w3c(report.since)}: {report.changes}.", bold=True) + "\n"
        for label, findings in (("New", report.new), ("Fixed", report.fixed)):
            lines = named(label, [f"{each.code} {each.url or each.place}" for each in findings])
            yield from (f"  {_shown(line)}\n" for line in lines)
        yield "\n"
    for code, group in report.groups:
        severity = style(code.severity, fg=_COLOURS[code.severity], bold=True)
        yield f"{severity} {style(code.name, bold=True)} ({len(group):,}): {code.when} {code.why}\n"
        for finding in sorted(group, key=lambda finding: not finding.is_new)[:MAX_EXAMPLES]:
            where = dict.fromkeys(filter(None, (finding.place, finding.url)))
            if where:
                yield f"  {'  '.join(map(_shown, where))}\n"
            yield f"    {_shown(finding.message)}\n"
        if len(group) > MAX_EXAMPLES:
            yield f"  and {len(group) - MAX_EXAMPLES:,} more; --format csv lists them all\n"
        yield f"  Fix: {code.fix}\n\n"
    for part in report.sampled_parts:
        yield f"Sample of {_shown(estimate(part))}\n"
    for note in report.notes:
        yield f"Note: {_shown(note)}\n"
    yield style(report.verdict, bold=True) + "\n"


def named(label: str, lines: Sequence[str]) -> Iterator[str]:
    yield from (f"{label}: {line}" for line in lines[:MAX_CHANGES_NAMED])
    if len(lines) > MAX_CHANGES_NAMED:
        yield f"{label}: {len(lines) - MAX_CHANGES_NAMED:,} more"


def _shown(text: str) -> str:
    text = printable(without_passwords(text[: 10 * MAX_SHOWN_LENGTH])).replace("\n", "\\n")
    return shortened(text, MAX_SHOWN_LENGTH)


def _json(report: Report) -> Iterator[str]:
    """One finding a line."""
    lists = {"findings": report.findings, "fixed": report.fixed, "unchecked": report.unchecked}
    yield "{"
    for name, findings in lists.items():
        yield f'"{name}": ['
        for number, finding in enumerate(findings):
            yield (",\n  " if number else "\n  ") + json.dumps(_fields_of(finding))
        yield "\n], "
    summary = {
        "failed": report.failed,
        **{f"{severity}s": count for severity, count in report.counts.items()},
        **{name: getattr(report, name) for name in ("known", "skipped", "files", "entries", "notes")},
        "codes": {code.name: len(findings) for code, findings in report.groups},
        "since": report.since and w3c(report.since),
    }
    if report.sampled_parts:
        summary["parts"] = [asdict(part) for part in report.sampled_parts]
    yield f'"summary": {json.dumps(summary)}}}\n'


def _fields_of(finding: Finding) -> dict[str, object]:
    fields = {name: getattr(finding, name) for name in FIELDS}
    if finding.links:
        fields.update(links=list(map(asdict, finding.links)), linking_pages=dict(finding.linking_pages))
    return fields


def _csv(report: Report) -> Iterator[str]:
    """A program takes every row for an open finding, so the fixed ones come only by themselves."""
    table = StringIO()
    write_csv(table, FIELDS, report.fixed if report.only == "fixed" else report.findings)
    yield table.getvalue()


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[object]) -> None:
    file.write(",".join(columns) + "\n")
    # Quoting every cell keeps it whole in spreadsheets that also split at a semicolon or a tab.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
    for row in rows:
        values = (getattr(row, name) for name in columns)
        writer.writerow(
            w3c(each) if isinstance(each, datetime) else spreadsheet_cell(each) for each in values
        )


def _junit(report: Report) -> Iterator[str]:
    """One test case a code, which fails if it is at or above ``--fail-on``."""
    cases, failures = {}, 0
    for code, findings in report.groups:
        details = f"{_case_lines(findings, marks_new=bool(report.since))}\n{_xml(f'Fix: {code.fix}')}"
        cases[code.name] = f"<system-out>{details}</system-out>"
        if report.fails(code.severity):
            failures += 1
            message = _xml(f"{counted(len(findings), code.severity)}: {code.when}")
            cases[code.name] = f'<failure type="{code.severity}" message="{message}">{details}</failure>'
    cases = cases or {"no-findings": ""}
    if report.fixed:
        cases["fixed"] = f"<system-out>{_case_lines(report.fixed)}</system-out>"
    totals = f'tests="{len(cases)}" failures="{failures}"'
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="sitemapcrawler" {totals}>\n'
    yield f'<testsuite name="{_xml(report.subject)}" {totals} errors="0" skipped="0">\n'
    for name, content in cases.items():
        yield f'<testcase classname="sitemapcrawler" name="{name}">{content}</testcase>\n'
    yield "</testsuite>\n</testsuites>\n"


def _case_lines(findings: Sequence[Finding], marks_new: bool = False) -> str:
    lines = []
    for each in findings[:MAX_LINES_PER_CASE]:
        mark = "New:" if marks_new and each.is_new else None
        lines.append("  ".join(filter(None, (mark, each.place, each.url, each.message))))
    if len(findings) > MAX_LINES_PER_CASE:
        lines.append(f"and {len(findings) - MAX_LINES_PER_CASE:,} more")
    return "\n".join(map(_xml, lines))


def _xml(text: str) -> str:
    return escaped(printable(text))


def _html(report: Report) -> Iterator[str]:
    # Imported here because its templates would slow the start of every check.
    from sitemapcrawler.reports.html.report import render

    return render(report)


FORMATS: dict[str, Callable[[Report], Iterator[str]]] = {
    "text": _text,
    "json": _json,
    "csv": _csv,
    "junit": _junit,
    "sarif": sarif.render,
    "html": _html,
}
