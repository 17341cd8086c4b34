import socket
from contextlib import ExitStack
from threading import Event, Thread

import pytest
import requests
from playwright.sync_api import expect

from sitemapcrawler.cli import schedule
from sitemapcrawler.options.config import environment
from sitemapcrawler.schedule.scheduler import Scheduler
from sitemapcrawler.schedule.site_file import SiteFile
from sitemapcrawler.ui.access import Access
from sitemapcrawler.ui.server import App, serving
from tests.support.reports import DESKTOP


class RunningApp:
    """The app in this process, and a client that has its cookie."""

    def __init__(self, stack, config, access, runs_sites):
        self.config, stop = config, Event()
        self.file = SiteFile(config, [environment()], schedule.check_lasting_table, schedule.log_edit)
        scheduler = Scheduler(self.file.sites, schedule.start, schedule.log, 2, stop)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.port = listener.getsockname()[1]
        self.origin = f"http://127.0.0.1:{self.port}"
        self.entrance = f"{self.origin}/?token={access.token}"
        stack.enter_context(serving(App(self.file, scheduler, stop).behind_gate(access, self.port), listener))
        if runs_sites:
            thread = Thread(target=scheduler.run_until_stopped)
            thread.start()
            stack.callback(thread.join)
        stack.callback(stop.set)
        self.client = stack.enter_context(requests.Session())
        self.client.get(self.entrance)

    def address(self, path):
        """A path with no leading slash is a page of the first site."""
        return self.origin + (path if path.startswith("/") else f"/sites/{self.file.sites()[0].id}/{path}")

    def get(self, path, **more):
        return self.client.get(self.address(path), **more)

    def post(self, path, fields=None, **more):
        return self.client.post(self.address(path), fields, **{"headers": {"Origin": self.origin}, **more})


@pytest.fixture
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:

        def app(config=None, runs_sites=False, host="127.0.0.1", origin=None, password=None):
            path = tmp_path / "sitemapcrawler.toml"
            if config:
                path.write_text(config)
            return RunningApp(stack, path.relative_to(tmp_path), Access(host, origin, password), runs_sites)

        yield app


@pytest.fixture
def page(browser):
    """No page may raise an error, break its policy, or ask for anything but the app."""
    context, problems = browser.new_context(viewport=DESKTOP), []
    context.set_default_timeout(90_000)
    expect.set_options(timeout=90_000)
    context.on("weberror", lambda error: problems.append(error.error.message))
    context.on("console", lambda message: "Security Policy" in message.text and problems.append(message.text))
    context.on("request", lambda request: "://127.0.0.1:" in request.url or problems.append(request.url))
    page = context.new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    yield page
    expect.set_options(timeout=None)
    context.close()
    assert problems == []
