"""The living site as it answers under one fault of its pages, and perhaps one of its robots.txt."""

from datetime import timedelta

from tests.support.site import Reply

PAGE_FAULTS = ("status", "cut", "marked challenge", "holding page", "challenge", "empty template", "detour")
NEED_THREE_PAGES = PAGE_FAULTS[3:]
ROBOTS_FAULTS = ("status", "cut", "marked challenge", "holding page", "detour")

_STATUSES = (202, 401, 402, 403, 500, 503)
_HOLDING = '<title>Back soon</title><p>We are updating the site. See <a href="/status">the status</a>.'


class BadDay:
    def __init__(self, site, random, now):
        self.site, self.now = site, now
        self.fault = self.robots_fault = None
        self.paths = set()
        self.is_everywhere = False
        self.status = random.choice(_STATUSES)
        self._token = random.getrandbits(32)

    def reply(self, path):
        if path == "/robots.txt":
            return self._stand_in(self.robots_fault, path) if self.robots_fault else self.site.reply(path)
        if path.startswith("/wait"):
            return self._stand_in("holding page", path)
        if self.is_everywhere or path in self.paths:
            return self._stand_in(self.fault, path)
        return self.site.reply(path)

    def _stand_in(self, fault, path):
        if fault == "cut":
            return Reply(body=_HOLDING, truncate=True)
        if fault == "status":
            return Reply(body=_HOLDING, status=self.status, headers={"X-Robots-Tag": "noindex"})
        if fault == "marked challenge":
            return Reply(body=_HOLDING, headers={"cf-mitigated": "challenge"})
        if fault == "challenge":
            return Reply(
                body=f"<title>Wait</title><p>Checking {path}<p>ID: 8f{self._token:x}{path.encode().hex()}"
            )
        if fault == "empty template":
            return Reply(body='<title>Yard</title><meta name="robots" content="noindex"><main></main>')
        if fault == "detour":
            return Reply(body="", status=302, headers={"Location": f"/wait?back={path}"})
        return self.site.served(_HOLDING, self.now - timedelta(minutes=30))
