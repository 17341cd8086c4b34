"""The pages of a build folder that neither a link nor its own sitemap reaches."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from sitemapcrawler.http.folder import BuildFolder
from sitemapcrawler.http.messages import HttpRequest
from sitemapcrawler.judge.evidence import Evidence
from sitemapcrawler.publish.published import has_any_mark
from sitemapcrawler.records.page import Outcome
from sitemapcrawler.sitemap.write.split import first_folder
from sitemapcrawler.store.database import batches
from sitemapcrawler.text import counted

MAX_NAMED = 5

# Error pages, an app's fallback, and the files that prove to a search engine who owns the site.
_NO_PAGE = re.compile(
    r"/(?:200|40[0-5]|410|50[0-4x]|error|_?not[-_]?found|google[0-9a-f]{16}|yandex_\w+)(?:/|\.html?)\Z"
)


def unlinked_pages(path: Path, evidence: Evidence) -> Iterator[str]:
    """The address of each HTML file that the run has not met, and that it could list."""
    folder, rules = BuildFolder(path, evidence.scope.root), evidence.rules
    for files in batches(folder.html_addresses(), 200):
        records = evidence.visits.at(url for addresses in files for url in addresses)
        met = {url for url, record in records.items() if record.page_facts.status != 404}
        for addresses in filter(met.isdisjoint, files):
            url = addresses[0]
            if _NO_PAGE.search(url):
                continue
            response = folder.respond(HttpRequest(url))
            facts = folder.facts_of(response)
            if facts.canonical in addresses:
                url = facts.canonical
            verdict = rules.forbids(url, 0) or rules.by_response(url, facts, url == facts.canonical)
            if verdict.outcome is Outcome.LISTED and not has_any_mark(response.body):
                yield url


def unlinked_advice(pages: Sequence[str], root: str) -> str:
    """It names each top-level folder once."""
    places = defaultdict(list)
    for url in pages:
        places[first_folder(url, root) or url].append(url.removeprefix(root))
    largest = sorted(places.items(), key=lambda place: -len(place[1]))[:MAX_NAMED]
    names = [f"{len(paths):,} in {folder}/" if paths[1:] else paths[0] for folder, paths in largest]
    if len(places) > MAX_NAMED:
        names.append("and more")
    return (
        f"Not listed, since no link leads there: {counted(len(pages), 'page')} of the folder "
        f"({', '.join(names)}). To list such pages, add --unlinked list"
    )
