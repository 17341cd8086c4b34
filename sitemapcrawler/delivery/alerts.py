"""Telling people how a run went: the webhook, ``--notify`` and the heartbeat. A failure is a warning.

Their addresses are secrets, so no message names them.
"""

import json
import logging
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from sitemapcrawler.errors import UsageError
from sitemapcrawler.headers import status_in_words
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.http.messages import NoAnswerError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.records.summary import Summary
from sitemapcrawler.system.shell import needs_extra
from sitemapcrawler.text import shortened

if TYPE_CHECKING:
    from apprise import Apprise

MAX_WEBHOOK_TEXT = 3_400
"""Slack and Mattermost cut or split a message at 4,000 characters."""
MAX_NOTIFY_TEXT = 1_600
"""Discord refuses a message of over 2,000 characters, its title included."""

# Where @channel, <!here> and [text](link) begin to act. Some chats obey them even in a code block.
_CHAT_COMMAND = re.compile(r"(?<=[@<])|(?<=\])(?=\()")
_ZERO_WIDTH_SPACE = "\u200b"
# healthchecks.io answers 200 to a ping that it drops, and gives the cause in brackets.
_DROPPED_PING = re.compile(rb"OK \(([a-z ]{1,40})\)")


def notify(summary: Summary, options: Options) -> Summary:
    """Send the alert and the heartbeat that a finished run calls for."""
    failures = []
    if summary.error or (summary.warnings and options.alert_on == "warning"):
        failures.append(post_alert(summary, options))
    # A dry run says nothing of whether the real ones still happen.
    if not summary.error and not options.dry_run:
        failures.append(send_heartbeat(options))
    return summary.warned(*failures)


def post_alert(summary: Summary, options: Options) -> str | None:
    detail = summary.error or "\n".join(f"Warning: {warning}" for warning in summary.warnings)
    return post(summary, f"{summary.status}.", detail, {}, options)


def post(
    summary: Summary, headline: str, detail: str, more: Mapping[str, object], options: Options
) -> str | None:
    """``detail`` may quote the site. The webhook also gets the summary, with ``more`` fields."""
    title = f"sitemapcrawler: {summary.site} {headline}"
    failures = _tell_services(title, detail, bool(summary.error), options)
    if options.webhook:
        # Slack and Mattermost refuse a post with no "text", and Slack takes any <...> in it for markup.
        text = f"{title}\n{_as_code(detail, MAX_WEBHOOK_TEXT)}".replace("<", "&lt;")
        failures.append(
            _post_json(options.webhook, {**json.loads(summary.to_json()), **more, "text": text}, options)
        )
    return " ".join(filter(None, failures)) or None


def _as_code(text: str, length: int) -> str:
    """Markdown that shows the text as it is, and that mentions nobody."""
    inert = _CHAT_COMMAND.sub(_ZERO_WIDTH_SPACE, text.replace("`", "'"))
    return f"```\n{shortened(inert, length)}\n```"


def _post_json(webhook: str, fields: Mapping[str, object], options: Options) -> str | None:
    try:
        status = Fetcher.for_services(options).post_json(webhook, json.dumps(fields))
    except NoAnswerError as error:
        return f"The webhook could not be reached: {error.cause}."
    if 200 <= status < 300:
        return None
    advice = " For Discord, Google Chat or Teams, give the address to --notify." if status == 400 else ""
    return f"The webhook answered {status_in_words(status)}.{advice}"


def _tell_services(title: str, detail: str, is_failure: bool, options: Options) -> list[str | None]:
    try:
        services = notify_services(options)
    except UsageError as error:
        return [str(error)]
    body, kind = _as_code(detail, MAX_NOTIFY_TEXT), "failure" if is_failure else "warning"
    return [
        f"The alert did not reach {service[0].service_name}, which is --notify number {number}."
        for number, service in enumerate(services, 1)
        if not service.notify(body, title, notify_type=kind, body_format="markdown")
    ]


def notify_services(options: Options) -> "list[Apprise]":
    """Raises for an address that would otherwise fail only when there is something to tell."""
    if not options.notify:
        return []
    try:
        from apprise import Apprise, AppriseAsset
    except ImportError:
        raise UsageError(f"--notify {needs_extra('notify')}") from None
    for library in ("apprise", "urllib3"):  # Their logs quote the addresses.
        logging.getLogger(library).setLevel(logging.CRITICAL)
    sender = AppriseAsset(app_id="sitemapcrawler", app_desc="sitemapcrawler")
    services = [Apprise(address, sender) for address in options.notify]
    for number, service in enumerate(services, 1):
        if not service:
            raise UsageError(
                f"--notify number {number} is not an address that Apprise knows. Give the webhook address of "
                "a chat, or one such as mailtos://USER:PASSWORD@example.com?to=me@example.com"
            )
    return services


def send_heartbeat(options: Options) -> str | None:
    if options.heartbeat is None:
        return None
    try:
        response = Fetcher.for_services(options).get(options.heartbeat)
    except NoAnswerError as error:
        return f"The heartbeat was not sent: {error.cause}."
    if not 200 <= response.status < 300:
        return f"The heartbeat's address answered {status_in_words(response.status)}."
    dropped = _DROPPED_PING.fullmatch(response.body.strip())
    if dropped:
        return f"The monitor did not count the heartbeat: {dropped[1].decode()}. Check its address."
    return None
