"""A scheduled audit. It posts only the findings that are new or fixed since its last post."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event

from sqlalchemy import select

from sitemapcrawler import reports
from sitemapcrawler.audits.baseline import Baseline, baseline_of, new_findings, read_baseline
from sitemapcrawler.audits.codes import CODES, Severity
from sitemapcrawler.audits.finding import FIELDS, Finding
from sitemapcrawler.audits.report import Report
from sitemapcrawler.audits.site import audit
from sitemapcrawler.dates import current_time
from sitemapcrawler.delivery.alerts import post, send_heartbeat
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.reports.destination import write_report
from sitemapcrawler.reports.export import write_export
from sitemapcrawler.runs.job import Job
from sitemapcrawler.runs.supervise import StoppedError
from sitemapcrawler.schedule.sites import stored_site
from sitemapcrawler.store.runs import Progress
from sitemapcrawler.store.schema import sites
from sitemapcrawler.store.sites import Site

MAX_FINDINGS_POSTED = 100
MAX_FINDINGS_NAMED = 10

# With one of these, pages go unchecked, so a finding that is no longer seen may not be fixed.
_HIDING_CODES = ("robots-unreachable", "sitemap-unreachable")


@dataclass(frozen=True)
class FindingChanges:
    new: Sequence[Finding]
    fixed: Sequence[tuple[str, str]]
    """Each as its code and its URL or file."""
    open: Baseline
    """What the next audit is compared with."""

    def lines(self) -> list[str]:
        new = [f"{each.code} {each.url or each.place}: {each.message}" for each in self.new]
        fixed = [f"{code} {subject}" for code, subject in self.fixed]
        return [*_named("New", new), *_named("Fixed", fixed)]


def run_audit(job: Job, sitemaps: Sequence[str], stop: Event) -> str:
    """Audit the site, and return the lines for the log. Findings do not count as a failure."""
    options = job.options
    if options.dry_run:
        return "Not audited, since an audit has no dry run."

    def stop_if_asked(progress: Progress) -> None:
        if stop.is_set():
            raise StoppedError

    if options.baseline:
        accepted = read_baseline(options.baseline)
    else:
        accepted = Baseline()
    found, _ = audit(job, sitemaps, stop_if_asked)
    report = found.without(options.skip).beyond(accepted)

    severities = {Severity.ERROR}
    if options.alert_on == "warning":
        severities.add(Severity.WARNING)
    with stored_site(job) as site:
        changes = finding_changes(report.findings, alerted_findings(site), severities)
    warning = _post(job, report, changes)
    # If the post failed, the next audit must report these findings again.
    if warning is None:
        with stored_site(job) as site:
            site.remember(alerted_findings=[[*key, count] for key, count in changes.open.items()])
    if options.report:
        write_report("--report", options.report, "".join(reports.render(report, "html")))
    if options.export:
        write_export(options.export, report)
    warnings = [f"Warning: {each}" for each in (warning, send_heartbeat(options)) if each]
    return "\n".join([*changes.lines(), *warnings, f"Audited. {report.verdict}"])


def finding_changes(
    findings: Sequence[Finding], alerted: Baseline, severities: set[Severity]
) -> FindingChanges:
    watched = [finding for finding in findings if finding.severity in severities]
    current = baseline_of(watched)
    gone = Counter({key: count for key, count in alerted.items() if key not in current})
    new = new_findings(watched, alerted)
    if any(finding.code in _HIDING_CODES for finding in findings):
        return FindingChanges(new, [], current + gone)
    fixed = [
        (code, subject) for code, subject in gone if code in CODES and CODES[code].severity in severities
    ]
    return FindingChanges(new, sorted(fixed), current)


def alerted_findings(site: Site) -> Baseline:
    """Those that were open at the last audit that the webhook, if any, has heard of."""
    (row,) = site.rows(select(sites.c.alerted_findings).filter_by(id=site.id))
    return Counter({(code, subject): count for code, subject, count in json.loads(row.alerted_findings)})


def _post(job: Job, report: Report, changes: FindingChanges) -> str | None:
    if not changes.new and not changes.fixed:
        return None
    summary = Summary(
        job.scope.root, Status.AUDITED, job.options.now or current_time(), listed=report.entries
    )
    headline = f"audited: {len(changes.new):,} new, {len(changes.fixed):,} fixed. {report.verdict}"
    fields = {
        "new_findings": [
            {name: getattr(finding, name) for name in FIELDS} for finding in changes.new[:MAX_FINDINGS_POSTED]
        ],
        "fixed_findings": [
            {"code": code, "subject": subject} for code, subject in changes.fixed[:MAX_FINDINGS_POSTED]
        ],
    }
    return post(summary, headline, "\n".join(changes.lines()), fields, job.options)


def _named(label: str, findings: list[str]) -> list[str]:
    lines = [f"{label}: {finding}" for finding in findings[:MAX_FINDINGS_NAMED]]
    if len(findings) > MAX_FINDINGS_NAMED:
        lines.append(f"{label}: {len(findings) - MAX_FINDINGS_NAMED:,} more")
    return lines
