"""The guard: the one decision on whether a sitemap looks like an accident, and its messages.

A crawl and ``build`` gather the evidence. Each rule reads it, and may raise an alarm.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from sitemapcrawler import urls
from sitemapcrawler.errors import UsageError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.published import on_site
from sitemapcrawler.system.shell import quote
from sitemapcrawler.text import counted, is_most

FEW = 5
"""With fewer pages than this, a share of them says nothing: a site of six pages may well drop four."""
MANY = 10
MAX_FAILED_PERCENT = 20
MAX_LOST_PERCENT = 30
MIN_GROWTH = 100
SIZE_SPAN = timedelta(days=7)
"""How long a published size remains the measure for later runs."""
FORCED_SLACK = 1.1
"""How much worse than a forced result a later one may be, and still count as the same."""

_IF_MEANT = "If those pages are meant to go, add --force."


class Tally(NamedTuple):
    urls: int = 0
    example: str = ""


@dataclass(frozen=True)
class Earlier:
    """A sitemap that the new one is measured against: one on record, or files that it would replace."""

    where: str
    size: int
    lost: Tally = field(default_factory=Tally)
    """Its URLs that the new one lacks."""
    merged: int = 0
    """Further ones, which gave way to a listed variant of themselves, and so are no loss."""
    days: int | None = 1
    """The whole days in which its URLs have had time to leave. None if only its size counts."""
    is_files: bool = False
    other_site: Tally = field(default_factory=Tally)
    """The URLs of those files that are another site's."""


@dataclass(frozen=True)
class Signs:
    """What a crawl saw of the site's health."""

    gate: str | None = None
    """The form to which the site sends every visitor."""
    why_empty: str = ""
    requested: int = 0
    failed: Tally = field(default_factory=Tally)
    stand_ins: Tally = field(default_factory=Tally)
    """Those that listed pages gave."""
    refused: Tally = field(default_factory=Tally)
    """In a first crawl, the pages that gave a 401, a 403 or a challenge."""


@dataclass(frozen=True)
class Evidence:
    listed: int
    earlier: Sequence[Earlier]
    """The last published one comes first."""
    missing: tuple[str, str] | None = None
    """A URL of ``--require`` that would not be listed, and why."""
    signs: Signs = field(default_factory=Signs)


@dataclass(frozen=True)
class Decision:
    refusal: str | None = None
    warnings: tuple[str, ...] = ()
    forced: dict[str, int] = field(default_factory=dict)
    """To store with the published run, and to pass to the next decision."""


class _Alarm(NamedTuple):
    message: str
    lasting_cause: str | None = None
    """Set if it would sound again after ``--force``, since publishing does not remove its cause."""
    extent: int = 1


def decide(evidence: Evidence, options: Options, forced: Mapping[str, int]) -> Decision:
    """An alarm that ``--force`` overrode stays silent while its cause lasts, and gets no worse."""
    alarms = list(_alarms(evidence, options.max_loss))
    sounding = [
        alarm
        for alarm in alarms
        if not options.force and alarm.extent > forced.get(alarm.lasting_cause or "", 0) * FORCED_SLACK
    ]
    refusal = _hard_refusal(evidence)
    # A form in front of the site is the cause of whatever else is missing.
    if sounding and (evidence.signs.gate or not refusal):
        refusal = sounding[0].message
    if refusal:
        return Decision(refusal)
    lasting = {each.lasting_cause: each.extent for each in alarms if each.lasting_cause}
    if not options.force:
        lasting = {cause: min(extent, forced[cause]) for cause, extent in lasting.items()}
    warnings = list(_other_site_warnings(evidence))
    if evidence.signs.refused.urls * 100 > evidence.signs.requested * MAX_FAILED_PERCENT:
        warnings.append(_refusals(evidence.signs))
    return Decision(warnings=tuple(warnings), forced=lasting)


def _hard_refusal(evidence: Evidence) -> str | None:
    """What ``--force`` does not override."""
    if not evidence.listed:
        return f"Nothing was published: no page can be listed.\n{evidence.signs.why_empty}"
    if evidence.missing:
        url, cause = evidence.missing
        return (
            f"Nothing was published: --require names {url}, which would not be listed ({cause}).\n"
            "Fix that page or, if it is meant to go, take it out of --require."
        )
    return None


def _alarms(evidence: Evidence, max_loss: float) -> Iterator[_Alarm]:
    yield from _gate(evidence.signs)
    yield from _outage(evidence.signs)
    if is_most(evidence.signs.refused.urls, evidence.signs.requested, MANY):
        message = f"{_refusals(evidence.signs)} If the rest is all that is public, add --force."
        yield _Alarm(f"Nothing was published: {message}")
    for last_published in evidence.earlier[:1]:
        yield from _stand_ins(evidence.signs, last_published)
    for earlier in evidence.earlier:
        yield from _other_site(earlier)
        yield from _turnover(earlier, max_loss)
        yield from _shrinkage(evidence.listed, earlier, max_loss)


def _gate(signs: Signs) -> Iterator[_Alarm]:
    if signs.gate:
        yield _Alarm(
            f"Nothing was published: the site sends every visitor to a form at {signs.gate}, such as a "
            "consent, age or sign-in page.\nSubmit the form in a browser, then give the cookie that it sets: "
            "--header 'Cookie: NAME=VALUE'. To publish anyway, add --force.",
            "gate",
        )


def _outage(signs: Signs) -> Iterator[_Alarm]:
    failed, example = signs.failed
    if failed >= MANY and failed * 100 > signs.requested * MAX_FAILED_PERCENT:
        yield _Alarm(
            f"Nothing was published: {failed:,} of {counted(signs.requested, 'page')} failed with a 5xx, "
            f"a 429 or no answer, such as {example}\n"
            "Run again when the site has recovered, or lower --concurrency. To publish anyway, add --force.",
            "outage",
            failed,
        )


def _refusals(signs: Signs) -> str:
    refused, example = signs.refused
    return (
        f"{refused:,} of {counted(signs.requested, 'page')} refused the crawler, such as {example}\n"
        "If a firewall is the cause, allow the crawler through it, or try --delay 1."
    )


def _stand_ins(signs: Signs, earlier: Earlier) -> Iterator[_Alarm]:
    count, example = signs.stand_ins
    if count >= FEW and 2 * count > earlier.size:
        yield _Alarm(
            f"Nothing was published: {count:,} of {counted(earlier.size, 'listed page')} gave an error, "
            f"a holding page or a firewall's challenge. One is {example}\n"
            "Run again when the site has recovered. If a firewall blocks the crawler, allow its user agent "
            "or send a bypass token with --header. To publish anyway, add --force.",
            "stand-ins",
            count,
        )


def _other_site(earlier: Earlier) -> Iterator[_Alarm]:
    count, example = earlier.other_site
    if count >= FEW:
        yield _Alarm(
            f"Nothing was published: this would replace the sitemap of another site {earlier.where}, with "
            f"{counted(count, 'URL')} such as {example}\n"
            "Give each site a folder of its own. If this site has moved from there, add --force.",
            _lasting("other site", earlier),
            count,
        )


def _other_site_warnings(evidence: Evidence) -> Iterator[str]:
    for earlier in evidence.earlier:
        if 0 < earlier.other_site.urls < FEW:
            yield (
                f"This replaces the sitemap of another site {earlier.where}, which listed "
                f"{earlier.other_site.example}. Give each site a folder of its own."
            )


def _turnover(earlier: Earlier, max_loss: float) -> Iterator[_Alarm]:
    """The limit grows with the days, so that a job board recovers from an outage by itself."""
    lost, example = earlier.lost
    if earlier.days is None or lost * 100 <= earlier.size * max_loss * earlier.days:
        return
    if lost >= MANY or _is_collapse(earlier.size - lost, earlier.size):
        yield _Alarm(
            f"Nothing was published: the sitemap would lose {lost:,} of its {counted(earlier.size, 'URL')} "
            f"{earlier.where}, such as {example}\n"
            f"If the site is down or shows a holding page, run again later. {_IF_MEANT}",
            _lasting("turnover", earlier),
            lost,
        )


def _shrinkage(listed: int, earlier: Earlier, max_loss: float) -> Iterator[_Alarm]:
    if not is_much_smaller(listed, earlier.size - earlier.merged, max_loss):
        return
    gone = "`sitemapcrawler history` lists the removed URLs."
    if earlier.lost.example:
        gone = f"One of the removed URLs is {earlier.lost.example}"
    yield _Alarm(
        f"Nothing was published: the sitemap would have {counted(listed, 'URL')}, down from {earlier.size:,} "
        f"{earlier.where}. {gone}\n{_IF_MEANT} To allow larger losses in every run, raise --max-loss.",
        _lasting("shrinkage", earlier),
        earlier.size - listed,
    )


def _lasting(rule: str, earlier: Earlier) -> str | None:
    """Files may be there again after ``--force``: their upload failed, or each build writes them anew."""
    return f"{rule} {earlier.where}" if earlier.is_files else None


def is_much_smaller(size: int, earlier_size: int, max_loss: float) -> bool:
    fewer = earlier_size - size
    is_halved = fewer >= FEW and fewer * 100 > earlier_size * max(max_loss, 50)
    return is_halved or is_large_loss(fewer, earlier_size, max_loss) or _is_collapse(size, earlier_size)


def is_large_loss(lost: int, before: int, max_percent: float = MAX_LOST_PERCENT) -> bool:
    return lost >= MANY and lost * 100 > before * max_percent


def _is_collapse(remaining: int, before: int) -> bool:
    """A holding page at every address leaves one URL."""
    return before >= FEW and remaining <= 1


def required_urls(paths: Sequence[str], root: str) -> list[str]:
    """The addresses that ``--require`` names."""
    found = []
    for path in paths:
        url = urls.absolute(path, root)
        if url is None:
            raise UsageError(f"--require should be a path on the site, such as /pricing, not {path}")
        found.append(on_site(url, root) or url)
    return found


def folder_loss(folder: str, lost: int, before: int, example: str) -> str | None:
    """The warning, if one section loses most of its pages."""
    if before < MANY or 2 * lost <= before:
        return None
    return (
        f"{folder} loses {lost:,} of its {counted(before, 'URL')}, such as {example}. If that is a mistake, "
        "fix the site and run again. --require PATH refuses to publish without a given page."
    )


def has_doubled(size: int, before: int) -> bool:
    return before > 0 and size >= 2 * before and size - before >= MIN_GROWTH


def growth(size: int, before: int, example: str, glob: str | None = None, cost: int = 0) -> str:
    """The warning for a sitemap that ``has_doubled``.

    ``glob`` matches most of the new URLs, and ``cost`` of those that were listed before.
    """
    grows = f"The sitemap grows from {before:,} to {counted(size, 'URL')}."
    if glob is None:
        return (
            f"{grows} The new ones, such as {example}, have no pattern of their own. "
            "`sitemapcrawler history` names them."
        )
    caveat = ""
    if cost:
        caveat = f", which also leaves out {counted(cost, 'page')} that the sitemap had before"
    return (
        f"{grows} Most of the new ones match {quote(glob)}, such as {example}. "
        f"If they are not meant to be listed, add --exclude {quote(glob)}{caveat}"
    )
