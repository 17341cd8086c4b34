"""Asking the state: the URLs of the last run, all about one of them, and the history."""

from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.responses import Response

from sitemapcrawler import urls
from sitemapcrawler.content.edits import word_diff
from sitemapcrawler.options.values import web_address
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.reports import explanation
from sitemapcrawler.store.findings import audit_record
from sitemapcrawler.store.history import changes_from
from sitemapcrawler.store.kept import KeptTexts
from sitemapcrawler.store.pages import Change, Pages
from sitemapcrawler.store.runs import Run
from sitemapcrawler.store.sites import Purpose
from sitemapcrawler.ui.context import PAGE_SIZE, Context, Form, Screen, go_to


def url_list(context: Context) -> Screen:
    query = context.query
    search = query.get("q", "").strip().replace("\0", "")
    outcome = next((each for each in Outcome if each == query.get("outcome")), None)
    with context.judged_run() as run:
        summary = run.summary() if run else None
        if run is None or summary is None:
            return Screen("nothing_yet.html", {})
        # A path or an address is looked up by its beginning, which needs no search through all the URLs.
        prefix = urls.absolute(search, summary.site) if search.startswith(("/", "http:", "https:")) else None
        words = [] if prefix else search.split()
        after = query.get("after", "").replace("\0", "")
        rows = Pages(run).search(outcome, prefix, words, after, PAGE_SIZE + 1)
    following = {**query, "after": rows[PAGE_SIZE - 1].url} if len(rows) > PAGE_SIZE else None
    values = {"summary": summary, "rows": rows[:PAGE_SIZE], "following": following, "asked": prefix}
    return Screen("urls.html", values | {"search": search, "outcome": outcome})


def about_url(context: Context) -> Screen:
    typed, options = context.query.get("url", "").strip(), context.site.job.options
    with context.judged_run() as run:
        location = run.location() if run else None
        if run is None or location is None:
            return Screen("nothing_yet.html", {})
        scope, pages = location.scope, Pages(run)
        url = urls.absolute(typed, scope.root) if typed.startswith("/") else urls.absolute(typed)
        if url is None:
            raise HTTPException(404, "That is not the address of a page. Go back, and paste a whole one.")
        url = scope.page_url(url, options.dropped_parameters)
        details = pages.find([url]).get(url)
        lines = explanation.about_unknown(url, scope, pages)
        if details:
            lines = explanation.about(details, run, with_path_and_change=False)
        values: dict[str, object] = {
            "url": url,
            "run": run,
            "is_refused": run.site.state().baseline_run != run.id,
            "details": details,
            "lines": [*lines, *explanation.audit_lines(run.site, url)],
        }
        if details:
            edits = KeptTexts(run.site).edits(details.memory.edits_key)
            values["edits"] = [word_diff(edit.old, edit.new) for edit in edits]
            values["steps"] = explanation.click_path(details.page, run)
    return Screen("url.html", values)


def ask(context: Context) -> Screen | Response:
    """Finds the site that an address belongs to: the narrowest, and its crawl before its audit."""
    form = Form({"url": context.query.get("url", "")})
    if form["url"].strip():
        with form.checking("url"):
            url = web_address(form["url"])
            host = urls.authority(url).removeprefix("www.")
            fits = [
                ((f"{url}/".startswith(root), site.job.purpose is Purpose.CRAWL, len(root)), site)
                for site in context.file.sites()
                for root in (site.job.scope.root, site.job.scope.source_root)
                if urls.authority(root).removeprefix("www.") == host
            ]
            if not fits:
                raise ValueError("is on none of your sites. Make the site's sitemap first, or audit it")
            return go_to(max(fits, key=lambda fit: fit[0])[1], f"url?{urlencode({'url': url})}")
    return Screen("ask.html", {"form": form})


def history(context: Context) -> Screen:
    start = context.number("from")
    with context.stored() as site:
        runs = Run.of(site, limit=start + PAGE_SIZE + 1)[start:] if site else []
        rows = [(run, run.summary(), audit_record(run)) for run in runs[:PAGE_SIZE]]
    if not rows:
        return Screen("nothing_yet.html", {})
    following = {"from": start + PAGE_SIZE} if len(runs) > PAGE_SIZE else None
    return Screen("history.html", {"rows": rows, "following": following})


def changes(context: Context) -> Screen:
    change = next((each for each in Change if each == context.query.get("change")), Change.ADDED)
    with context.stored() as site:
        runs = Run.of(site, context.number("run")) if site else []
        if not runs:
            raise HTTPException(404, "The history no longer has this run.")
        rows = changes_from(runs[0], change, context.number("from"), PAGE_SIZE + 1)
    following = {**context.query, "from": rows[PAGE_SIZE].url_id} if len(rows) > PAGE_SIZE else None
    values = {"run": runs[0], "change": change, "rows": rows[:PAGE_SIZE], "following": following}
    return Screen("changes.html", values)
