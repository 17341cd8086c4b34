"""Findings as SARIF 2.1.0, for code scanning in CI."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from sitemapcrawler.audits.codes import Code, Severity
from sitemapcrawler.audits.finding import FIELDS, Finding
from sitemapcrawler.audits.report import Report
from sitemapcrawler.version import VERSION

MAX_RESULTS = 25_000
"""GitHub rejects an upload with more."""

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTICE: "note"}


def render(report: Report) -> Iterator[str]:
    rules = [_rule(code) for code, _ in report.groups]
    driver = {"name": "sitemapcrawler", "version": VERSION, "rules": rules}
    seen = Counter[str]()
    results = [_result(finding, report.subject, seen) for finding in _findings_within_limit(report)]
    run: dict[str, Any] = {"tool": {"driver": driver}, "results": results}
    if report.fixed:
        # Not as results that are "absent", which GitHub would show as open alerts.
        fixed = report.fixed[:MAX_RESULTS]
        run["properties"] = {"fixed": [{name: getattr(each, name) for name in FIELDS} for each in fixed]}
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
    if len(report.findings) <= MAX_RESULTS:
        return list(report.findings)
    groups = [findings for _, findings in report.groups]
    others = [finding for findings in groups for finding in findings[1:]]
    return [*(findings[0] for findings in groups), *others][:MAX_RESULTS]


def _rule(code: Code) -> dict[str, Any]:
    return {
        "id": code.name,
        "shortDescription": {"text": code.when},
        "fullDescription": {"text": f"{code.when} {code.why}"},
        "help": {"text": code.fix},
        "defaultConfiguration": {"level": _LEVELS[code.severity]},
    }


def _result(finding: Finding, subject: str, seen: Counter[str]) -> dict[str, Any]:
    source = finding.file or finding.url or subject
    # Code scanning shows an alert at a line, and a finding about a whole file has none.
    place = {"artifactLocation": {"uri": _relative_uri(source)}, "region": {"startLine": finding.line or 1}}
    result = {
        "ruleId": finding.code,
        "level": _LEVELS[finding.severity],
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
