"""Rules that stop a sitemap which looks like an accident, and their messages."""

from collections.abc import Sequence
from datetime import timedelta

from sitemapcrawler import urls
from sitemapcrawler.errors import UsageError
from sitemapcrawler.publish.published import on_site
from sitemapcrawler.system.shell import quote
from sitemapcrawler.text import counted

MIN_FAILED = 10
MAX_FAILED_PERCENT = 20
MIN_STAND_INS = 5
MIN_LOST = 10
MAX_LOST_PERCENT = 30
MIN_COLLAPSED = 5
MIN_FOLDER_PAGES = 10
MIN_GROWTH = 100
SIZE_SPAN = timedelta(days=7)
"""How long a published size remains the measure for later runs."""

_IF_MEANT = "If those pages are meant to go, add --force."


def is_large_loss(lost: int, before: int, max_percent: float = MAX_LOST_PERCENT) -> bool:
    return lost >= MIN_LOST and lost * 100 > before * max_percent


def outage(failed: int, requested: int, example: str) -> str | None:
    """The refusal, if so many pages failed that the site is probably down."""
    if failed < MIN_FAILED or failed * 100 <= requested * MAX_FAILED_PERCENT:
        return None
    return (
        f"Nothing was published: {failed:,} of {counted(requested, 'page')} failed with a 5xx, a 429 or no "
        f"answer, such as {example}\n"
        "Run again when the site has recovered, or lower --concurrency. To publish anyway, add --force."
    )


def stand_ins(count: int, listed_before: int, example: str) -> str | None:
    """The refusal, if most of the listed pages were replaced by stand-ins."""
    if count < MIN_STAND_INS or 2 * count <= listed_before:
        return None
    return (
        f"Nothing was published: {count:,} of {counted(listed_before, 'listed page')} gave a stand-in, such "
        f"as an error, a holding page or a challenge, in place of the page. One is {example}\n"
        "Run again when the site has recovered. If a firewall blocks the crawler, allow its user agent or "
        "send a bypass token with --header. To publish anyway, add --force."
    )


def gate(form_url: str) -> str:
    return (
        f"Nothing was published: the site sends every visitor to a form at {form_url}, such as a consent, "
        "age or sign-in page.\nSubmit the form in a browser, then give the cookie that it sets: "
        "--header 'Cookie: NAME=VALUE'. To publish anyway, add --force."
    )


def loss(lost: int, before: int, example: str, max_percent: float) -> str | None:
    """The refusal, if the sitemap would lose too much of what was last published."""
    is_collapse = before >= MIN_COLLAPSED and before - lost <= 1
    if not is_collapse and not is_large_loss(lost, before, max_percent):
        return None
    return (
        f"Nothing was published: the sitemap would lose {lost:,} of its {counted(before, 'URL')}, "
        f"such as {example}\nIf the site is down or shows a holding page, run again later. {_IF_MEANT}"
    )


def is_much_smaller(size: int, earlier_size: int, max_percent: float) -> bool:
    is_collapse = earlier_size >= MIN_COLLAPSED and size <= 1
    return is_collapse or is_large_loss(earlier_size - size, earlier_size, max_percent)


def shrinkage(size: int, earlier_size: int, where: str, example: str | None) -> str:
    """The refusal of a sitemap that ``is_much_smaller`` than an earlier one."""
    gone = "`sitemapcrawler history` lists the removed URLs."
    if example:
        gone = f"One of the removed URLs is {example}"
    return (
        f"Nothing was published: the sitemap would have {counted(size, 'URL')}, down from {earlier_size:,} "
        f"{where}. {gone}\n{_IF_MEANT} To allow larger losses in every run, raise --max-loss."
    )


def required_urls(paths: Sequence[str], root: str) -> list[str]:
    """The addresses that ``--require`` names."""
    found = []
    for path in paths:
        url = urls.absolute(path, root)
        if url is None:
            raise UsageError(f"--require should be a path on the site, such as /pricing, not {path}")
        found.append(on_site(url, root) or url)
    return found


def missing_requirement(url: str, cause: str) -> str:
    return (
        f"Nothing was published: --require names {url}, which would not be listed ({cause}).\n"
        "Fix that page or, if it is meant to go, take it out of --require."
    )


def other_site(out: str, example: str) -> str:
    return (
        f"{out} held the sitemap of another site, which listed {example}, and this one takes its place. "
        "Give each site an --out of its own."
    )


def folder_loss(folder: str, lost: int, before: int, example: str) -> str | None:
    """The warning, if one section loses most of its pages."""
    if before < MIN_FOLDER_PAGES or 2 * lost <= before:
        return None
    return (
        f"{folder} loses {lost:,} of its {counted(before, 'URL')}, such as {example}. If that is a mistake, "
        "fix the site and run again. --require PATH refuses to publish without a given page."
    )


def has_doubled(size: int, before: int) -> bool:
    return before > 0 and size >= 2 * before and size - before >= MIN_GROWTH


def growth(size: int, before: int, glob: str | None, example: str) -> str:
    """The warning for a sitemap that ``has_doubled``. ``glob`` matches most of the new URLs."""
    grows = f"The sitemap grows from {before:,} to {counted(size, 'URL')}."
    if glob is None:
        return (
            f"{grows} The new ones, such as {example}, share no pattern. `sitemapcrawler history` names them."
        )
    return (
        f"{grows} Most of the new ones match {quote(glob)}, such as {example}. "
        f"If they are not meant to be listed, add --exclude {quote(glob)}"
    )
