import json

import pytest

from tests.support.command import NOW


def _named(findings):
    return sorted((finding["code"], finding["url"]) for finding in findings)


class Audited:
    def __init__(self, done, origin):
        report = json.loads(done.stdout.replace(origin, ""))
        self.exit, self.findings, self.notes = done.returncode, report["findings"], report["summary"]["notes"]
        self.found, self.fixed, self.unchecked = (
            _named(report[key]) for key in ("findings", "fixed", "unchecked")
        )
        self.new = _named(finding for finding in self.findings if finding["is_new"])

    def about(self, url):
        (finding,) = (finding for finding in self.findings if finding["url"] == url)
        return finding


@pytest.fixture
def audit(run):
    """Addresses on the test site come back as paths."""

    def audit(site, *flags, url=None, now=NOW, state="state.db"):
        flags = "--state", state, "--now", now, "--retries", "0", "--format", "json", *flags
        done = run("audit", url or site.url, *flags, exit=None)
        assert done.returncode in (0, 1), done.stderr
        return Audited(done, site.origin)

    return audit
