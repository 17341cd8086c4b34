"""Which failures are worth another try, after how long, and what to call them."""

import socket
import ssl
from collections.abc import Iterator

from sitemapcrawler.dates import current_time, parse_date

MAX_RETRY_AFTER_SECONDS = 600
_FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 30

CERTIFICATE_FAILURE = "the certificate is not trusted"


def retry_wait(status: int | None, retry_after: str | None, attempt: int) -> float | None:
    """Seconds until the next try, or None if the answer is final. No status means no answer."""
    if status is not None and status < 500 and status != 429:
        return None
    wait: float = max(asked_wait(retry_after), min(_FIRST_WAIT_SECONDS * 2**attempt, _LONGEST_WAIT_SECONDS))
    return wait if wait <= MAX_RETRY_AFTER_SECONDS else None


def asked_wait(retry_after: str | None, sent_at: str | None = None) -> float:
    """The seconds that a Retry-After header asks for. A date is measured from the answer's own Date."""
    text = (retry_after or "").strip()
    if text.replace(".", "", 1).isdecimal():
        return float(text)
    until = parse_date(text)
    return max((until - (parse_date(sent_at or "") or current_time())).total_seconds(), 0) if until else 0


def failure_in_words(error: BaseException) -> str:
    """The same words for the same cause, whichever library met it."""
    for cause in _causes(error):
        match cause:
            case ssl.SSLCertVerificationError() if hasattr(cause, "verify_message"):
                return f"{CERTIFICATE_FAILURE} ({cause.verify_message.rstrip('.')})"
            case ssl.SSLError() if not cause.__cause__:
                return "the TLS handshake failed"
            case socket.gaierror():
                return "the host name was not found"
            case ConnectionRefusedError():
                return "the connection was refused"
            case TimeoutError():
                return "the answer took longer than --timeout"
    return "the connection broke off or the answer was garbled"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
