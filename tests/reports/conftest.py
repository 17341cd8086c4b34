import pytest

from tests.support.reports import DESKTOP


@pytest.fixture(scope="module")
def tab(browser):
    """One page for all of a module's tests, since each new one starts a process, and its list of problems."""
    context, problems = browser.new_context(permissions=["clipboard-read", "clipboard-write"]), []
    page = context.new_page()

    def is_report():
        return page.url.startswith("file:")

    def on_request(request):
        if is_report() and not request.is_navigation_request() and "favicon" not in request.url:
            problems.append(request.url)

    page.on("console", lambda message: is_report() and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("request", on_request)
    yield page, problems
    context.close()


@pytest.fixture
def opened(tab, tmp_path):
    """Opens a report. It may raise no error, ask for nothing but itself, and not be wider than the screen."""
    page, problems = tab
    problems.clear()

    def opened(name="report.html", screen=DESKTOP):
        page.set_viewport_size(screen)
        page.goto("about:blank")
        page.goto((tmp_path / name).as_uri())
        assert page.locator("html").evaluate("root => root.scrollWidth") <= screen["width"]
        return page

    yield opened
    page.goto("about:blank")
    assert problems == []
