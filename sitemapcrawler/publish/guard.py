"""When a new sitemap is more likely an accident than the truth."""

from sitemapcrawler.text import counted

MIN_FAILED = 10
MAX_FAILED_PERCENT = 20
MIN_LOST = 10
MAX_LOST_PERCENT = 30


def is_large_loss(lost: int, before: int) -> bool:
    return lost >= MIN_LOST and lost * 100 > before * MAX_LOST_PERCENT


def outage(failed: int, requested: int, example: str) -> str | None:
    """The refusal, if so many pages failed that the site is probably down."""
    if failed < MIN_FAILED or failed * 100 <= requested * MAX_FAILED_PERCENT:
        return None
    return (
        f"Nothing was published: {failed:,} of {counted(requested, 'page')} failed with a 5xx, a 429 or no "
        f"answer, such as {example}\n"
        "Run again when the site is well, or with a lower --concurrency. To publish anyway, add --force."
    )


def loss(lost: int, before: int, example: str) -> str | None:
    """The refusal, if the sitemap would lose too much of what was last published."""
    if not is_large_loss(lost, before):
        return None
    return (
        f"Nothing was published: the sitemap would lose {lost:,} of its {counted(before, 'URL')}, "
        f"such as {example}\n"
        "If those pages are meant to go, add --force."
    )
