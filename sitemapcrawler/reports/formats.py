"""The formats of a report. Each is a function that gives the text in pieces."""

import csv
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from hashlib import sha256
from io import StringIO
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote, unquote

from click import style

from sitemapcrawler.audits.codes import Code, Severity
from sitemapcrawler.audits.finding import FIELDS, Finding
from sitemapcrawler.audits.report import Report
from sitemapcrawler.audits.site.sample import estimate
from sitemapcrawler.dates import w3c
from sitemapcrawler.sitemap.write.writer import escaped
from sitemapcrawler.text import counted, printable, shortened, spreadsheet_cell, without_passwords
from sitemapcrawler.version import VERSION

MAX_EXAMPLES = 5
MAX_CHANGES_NAMED = 10
MAX_SHOWN_LENGTH = 1_000
MAX_LINES_PER_CASE = 1_000

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTICE: "cyan"}
MAX_SARIF_RESULTS = 25_000
"""GitHub rejects an upload with more."""

_SARIF_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTICE: "note"}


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
    writer.writerows(csv_cells(row, columns) for row in rows)


def csv_cells(row: object, columns: Sequence[str]) -> list[str]:
    values = (getattr(row, name) for name in columns)
    return [w3c(each) if isinstance(each, datetime) else spreadsheet_cell(each) for each in values]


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


def _sarif(report: Report) -> Iterator[str]:
    """SARIF 2.1.0, for code scanning in CI."""
    rules = [_rule(code) for code, _ in report.groups]
    driver = {"name": "sitemapcrawler", "version": VERSION, "rules": rules}
    seen = Counter[str]()
    results = [_result(finding, report.subject, seen) for finding in _findings_within_limit(report)]
    run: dict[str, Any] = {"tool": {"driver": driver}, "results": results}
    if report.fixed:
        # Not as results that are "absent", which GitHub would show as open alerts.
        run["properties"] = {"fixed": list(map(_fields_of, report.fixed[:MAX_SARIF_RESULTS]))}
    notes = list(report.notes)
    left_out = len(report.findings) - len(results)
    if left_out:
        notes.append(f"{left_out:,} more findings are left out; --format csv lists them all.")
    if notes:
        messages = [{"level": "warning", "message": _message(note)} for note in notes]
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": messages}]
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    yield json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}) + "\n"


def _findings_within_limit(report: Report) -> list[Finding]:
    """Past the limit, one of each code is kept, and then the gravest."""
    if len(report.findings) <= MAX_SARIF_RESULTS:
        return list(report.findings)
    groups = [findings for _, findings in report.groups]
    others = [finding for findings in groups for finding in findings[1:]]
    return [*(findings[0] for findings in groups), *others][:MAX_SARIF_RESULTS]


def _rule(code: Code) -> dict[str, Any]:
    return {
        "id": code.name,
        "shortDescription": {"text": code.when},
        "fullDescription": {"text": f"{code.when} {code.why}"},
        "help": {"text": code.fix},
        "defaultConfiguration": {"level": _SARIF_LEVELS[code.severity]},
    }


def _result(finding: Finding, subject: str, seen: Counter[str]) -> dict[str, Any]:
    source = finding.file or finding.url or subject
    # Code scanning shows an alert at a line, and a finding about a whole file has none.
    place = {"artifactLocation": {"uri": _relative_uri(source)}, "region": {"startLine": finding.line or 1}}
    result = {
        "ruleId": finding.code,
        "level": _SARIF_LEVELS[finding.severity],
        "message": _message(f"{finding.url}: {finding.message}" if finding.url else finding.message),
        "locations": [{"physicalLocation": place}],
    }
    if finding.is_new is not None:
        result["baselineState"] = "new" if finding.is_new else "unchanged"
    # GitHub makes its own fingerprint from a file in the repository. A remote one needs ours.
    if _is_remote(source):
        identity = f"{finding.code} {finding.url or source}"
        seen[identity] += 1
        if seen[identity] > 1:
            identity += f" {seen[identity]}"
        fingerprint = sha256(identity.encode(errors="replace")).hexdigest()[:32]
        result["partialFingerprints"] = {"primaryLocationLineHash": fingerprint}
    return result


def _is_remote(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def _message(text: str) -> dict[str, str]:
    """In SARIF, square brackets in a message make a link."""
    return {"text": text.replace("[", "\\[").replace("]", "\\]")}


def _relative_uri(source: str) -> str:
    """GitHub rejects a whole upload in which a location has a scheme. A URL becomes ``host/path``."""
    if _is_remote(source):
        address = source.partition("://")[2]
        return quote(unquote(address), errors="replace").strip("/") or "site"
    path = Path(source)
    if path.is_absolute():
        path = path.relative_to(Path.cwd() if path.is_relative_to(Path.cwd()) else path.anchor)
    return quote(os.fsencode(path.as_posix()))


def _html(report: Report) -> Iterator[str]:
    # Imported here because its templates would slow the start of every check.
    from sitemapcrawler.reports.html.report import render

    return render(report)


FORMATS: dict[str, Callable[[Report], Iterator[str]]] = {
    "text": _text,
    "json": _json,
    "csv": _csv,
    "junit": _junit,
    "sarif": _sarif,
    "html": _html,
}
