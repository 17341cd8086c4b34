"""Debian's Firefox, driven over its own Marionette protocol. Playwright drives only a build of its own."""

import json
import socket
import subprocess
from contextlib import contextmanager

from tests.support.crawls import wait_until

CONTROL = "\ue009"


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self("NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def __call__(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result.get("value") if result else None

    def evaluate(self, expression):
        return self("ExecuteScript", script=f"return {expression}", args=[])

    def _element(self, css):
        (reference,) = self("FindElement", using="css selector", value=css).values()
        return reference

    def click(self, css):
        self("ElementClick", id=self._element(css))

    def type(self, css, keys):
        self("ElementSendKeys", id=self._element(css), text=keys)


@contextmanager
def firefox(folder):
    """It saves downloads in the folder, and can look up no host."""
    profile = folder / "profile"
    profile.mkdir()
    preferences = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
        "dom.ipc.processPrelaunch.enabled": False,
        "browser.newtabpage.enabled": False,
    }
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={"HOME": str(folder), "PATH": "/usr/bin:/bin"}, **quiet) as process:
        try:
            port = profile / "MarionetteActivePort"
            wait_until(lambda: port.exists() and port.read_text())
            with (
                socket.create_connection(("127.0.0.1", int(port.read_text())), timeout=120) as connection,
                connection.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.kill()
