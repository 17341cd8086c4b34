"""The command crawls and audits a living site each day, over a socket, and is held to the site's truth.

One installation lives through bad days. Two others have none, and differ only in the order of responses.
For a longer campaign than the tests': python -m tests.model.story FIRST_SEED COUNT DAYS
"""

import json
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from tests.model.bad_days import NEED_THREE_PAGES, PAGE_FAULTS, ROBOTS_FAULTS, BadDay
from tests.model.living_site import SECTIONS, LivingSite
from tests.support.command import Command
from tests.support.crawls import snapshot
from tests.support.publishing import children
from tests.support.site import Site

FIRST_DAY = datetime(2026, 6, 15, 12, tzinfo=UTC)
BAD_DAY_SHARE = 0.5
MAX_BAD_DAYS_IN_A_ROW = 4
OTHER_FAULTS = ("robots", "wrong clock", "lost state", "old state")
NOT_VERDICTS = ("page-orphan", "page-thin")
"""An audit's other findings on pages would contradict the crawl."""


class Installation:
    """One state and one output folder."""

    def __init__(self, folder, server):
        folder.mkdir()
        self.state, self.out, self.backup = folder / "state", folder / "out", folder / "backup"
        self._command, self._server = Command(folder), server

    def _run(self, command, reply, now, *flags):
        self._server.route(".*", lambda hit: reply(hit.target))
        common = "--state", self.state / "state.db", "--now", now.isoformat(), "--retries", "0"
        with closing(self._command):
            return self._command(command, self._server.url, *common, *flags, exit=None)

    def crawl(self, reply, now, *flags):
        return json.loads(self._run("crawl", reply, now, "--out", self.out, "--json", *flags).stdout)

    def audit(self, reply, now):
        done = self._run("audit", reply, now, "--sitemap", self.out / "sitemap.xml", "--format", "json")
        return json.loads(done.stdout or "{}").get("findings")

    def lastmods(self):
        entries = children(self.out / "sitemap.xml")
        return {entry["loc"].removeprefix(self._server.origin): entry.get("lastmod") for entry in entries}

    def rules(self):
        return set((self.out / "robots.txt").read_text(encoding="utf-8").splitlines())


class Story:
    def __init__(self, seed, folder, server):
        self.random = Random(seed)
        self.site = LivingSite(self.random, FIRST_DAY)
        self.subject, self.twin, self.shuffled = (
            Installation(folder / name, server) for name in ("subject", "twin", "shuffled")
        )
        self.log = [f"seed {seed}: validator {self.site.validator}, missing pages give {self.site.missing}"]
        self.counts = Counter()
        self.ever_listed, self.ever_edited, self.known = set(), set(), set()
        self.contents, self.twins_dates = {}, {}
        self.edited_since_good_day, self.dates_on_good_day = set(), {}
        self.bad_days_in_a_row = 0
        self.is_state_harmed = False

    def play(self, days):
        """Raises AssertionError, with the story so far, when the sitemap departs from the truth."""
        for day in range(days + 1):
            now = FIRST_DAY + timedelta(days=day)
            change = self.site.change(now) if day else "the first crawl"
            self.log.append(f"day {day}: {change}")
            self.counts[f"days of: {change.split(' [')[0]}"] += 1
            self.crawl_twins(now)
            may_be_bad = 0 < day < days and self.bad_days_in_a_row < MAX_BAD_DAYS_IN_A_ROW
            if may_be_bad and self.random.random() < BAD_DAY_SHARE:
                self.bad_day(now)
            else:
                self.good_day(now)
            if not day:
                shutil.copytree(self.subject.state, self.subject.backup)
                self.known_to_backup = self.known
        return self.counts

    def require(self, condition, what):
        assert condition, "\n".join([*self.log, what])

    def crawl_twins(self, now):
        summary = self.twin.crawl(self.site.reply, now, "--concurrency", "1")
        self.require(summary["error"] is None, f"the twin was refused: {summary['error']}")
        dates, contents, listed = self.twin.lastmods(), self.site.contents(), self.site.listed()
        self.require(dates.keys() == listed, f"the twin is wrong about {dates.keys() ^ listed}")
        stayed = dates.keys() & self.twins_dates.keys()
        edited = {path for path in stayed if contents[path] != self.contents[path]}
        moved = {path for path in stayed if dates[path] != self.twins_dates[path]}
        self.require(moved == edited, f"false moves: {moved - edited}, missed edits: {edited - moved}")
        self.contents, self.twins_dates = contents, dates
        self.ever_listed |= listed
        self.ever_edited |= edited
        self.edited_since_good_day |= edited
        self.counts["edited pages"] += len(edited)

        def delayed(path):
            return replace(self.site.reply(path), delay=Random(f"{path} {now}").choice([0, 0, 0.02, 0.1]))

        self.shuffled.crawl(delayed, now)
        self.require(snapshot(self.shuffled.out) == snapshot(self.twin.out), "another order gave other files")

    def good_day(self, now):
        summary = self.subject.crawl(self.site.reply, now)
        self.require(summary["error"] is None, f"a good day was refused: {summary['error']}")
        ours, twins, before = self.subject.lastmods(), self.twins_dates, self.dates_on_good_day
        self.require(ours.keys() == twins.keys(), f"only one lists {ours.keys() ^ twins.keys()}")
        # A page that came on a bad day may have been seen later, or under a wrong clock.
        unedited = (ours.keys() & before.keys()) - self.ever_edited
        if self.is_state_harmed:
            # With no earlier page to compare, a newer Last-Modified is believed.
            unedited -= self.site.with_header_date_after(FIRST_DAY)
        for path in unedited:
            self.require(ours[path] == before[path], f"{path} went from {before[path]} to {ours[path]}")
        for path in self.edited_since_good_day & self.known & ours.keys() & before.keys():
            self.require(ours[path] != before[path], f"the edit to {path} was missed")
        findings = self.subject.audit(self.site.reply, now)
        self.require(findings is not None, "the audit was refused")
        for finding in findings:
            is_verdict = finding["code"].startswith("page-") and finding["code"] not in NOT_VERDICTS
            self.require(not is_verdict, f"the audit disagrees: {finding}")
        self.known, self.dates_on_good_day, self.bad_days_in_a_row = set(ours), ours, 0
        self.edited_since_good_day, self.is_state_harmed = set(), False
        self.counts["good days"] += 1

    def bad_day(self, now):
        bad = BadDay(self.site, self.random, now)
        faults = set(self.random.sample(PAGE_FAULTS + OTHER_FAULTS, self.random.choice([1, 2, 3])))
        clock = self.harm_installation(faults, now)
        if "robots" in faults:
            bad.robots_fault = self.random.choice(ROBOTS_FAULTS)
        self.harm_pages(bad, [fault for fault in PAGE_FAULTS if fault in faults])
        where = "everywhere" if bad.is_everywhere else sorted(bad.paths)
        self.log.append(
            f"  at {clock}: {sorted(faults)}, {bad.fault} {bad.status} {where}, {bad.robots_fault}"
        )

        before, rules = self.subject.lastmods(), self.subject.rules()
        summary = self.subject.crawl(bad.reply, clock)
        self.subject.audit(bad.reply, clock)
        after = self.subject.lastmods()
        self.log.append(f"  {summary['status']}: {summary['error'] or summary['warnings']}"[:200])
        self.require(rules <= self.subject.rules(), f"robots.txt lost {rules - self.subject.rules()}")
        self.require(after.keys() <= self.ever_listed, f"added: {after.keys() - self.ever_listed}")
        if summary["error"] is None:
            self.check_stand_ins(bad, before, after, is_clock_right=clock == now)
            self.known = set(after)
            # With no state, a failing page leaves the sitemap, which alone had its date.
            dates = self.dates_on_good_day
            self.dates_on_good_day = {path: dates[path] for path in dates.keys() & after.keys()}
        self.bad_days_in_a_row += 1
        self.counts.update(["bad days", f"bad days {summary['status']}", *faults.intersection(OTHER_FAULTS)])
        self.counts.update(filter(None, [bad.fault]))

    def harm_installation(self, faults, now):
        """Gives the time by the machine's clock."""
        subject = self.subject
        if faults & {"lost state", "old state"}:
            shutil.rmtree(subject.state, ignore_errors=True)
            self.is_state_harmed = True
            # With no earlier page to compare, no edit can be seen until the next good day.
            self.known, self.dates_on_good_day = set(), self.without_edited(self.dates_on_good_day)
        if "old state" in faults:
            shutil.copytree(subject.backup, subject.state)
            self.known = self.known_to_backup
        # After earlier failures, a jump would rightly end the days of grace.
        if "wrong clock" in faults and not self.bad_days_in_a_row:
            self.bad_days_in_a_row = MAX_BAD_DAYS_IN_A_ROW
            return now + timedelta(days=self.random.choice([-400, -3, 3, 400]))
        faults.discard("wrong clock")
        return now

    def without_edited(self, dates):
        self.counts["states harmed"] += 1
        return {path: date for path, date in dates.items() if path not in self.ever_edited}

    def harm_pages(self, bad, faults):
        """What only a comparison shows is put on three or more pages that the state knows."""
        known = sorted(self.known & self.site.listed())
        faults = [fault for fault in faults if known or fault not in NEED_THREE_PAGES]
        if not faults:
            return
        bad.fault = self.random.choice(faults)
        extent = self.random.choice(["everywhere", "section", "section", "some", "some"])
        section = self.random.choice(SECTIONS)
        bad.is_everywhere = extent == "everywhere"
        if extent == "section" and (not known or sum(path.startswith(section) for path in known) >= 3):
            bad.paths = {path for path in self.site.listed() if path.startswith(section)}
        elif not bad.is_everywhere:
            leaves = [path for path in known or sorted(self.site.listed()) if not path.endswith("/")]
            bad.paths = set(self.random.sample(leaves, self.random.randint(3, 6)))

    def check_stand_ins(self, bad, before, after, is_clock_right):
        for path in self.site.listed() if bad.is_everywhere else bad.paths:
            self.require(
                path in before or path in self.known or path not in after, f"a stand-in added {path}"
            )
            if path in self.known and path in before:
                self.require(path in after, f"{path} lost its entry")
                # An old state has the dates of its own day.
                if is_clock_right and path not in self.ever_edited and before[path]:
                    self.require(
                        after[path] == before[path], f"{path} went from {before[path]} to {after[path]}"
                    )


def main(first_seed, count, days):
    counts = Counter()
    for seed in range(first_seed, first_seed + count):
        with tempfile.TemporaryDirectory() as folder, Site() as server:
            try:
                counts += Story(seed, Path(folder), server).play(days)
            except AssertionError as error:
                counts["stories with harm"] += 1
                sys.stdout.write(f"{error}\n\n")
                sys.stdout.flush()
    sys.stdout.writelines(f"{count:6} {name}\n" for name, count in sorted(counts.items()))
    return 1 if counts["stories with harm"] else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
