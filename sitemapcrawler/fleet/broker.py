"""The Celery app: one queue, and one kind of message, which holds a run's id and a slice's lease."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self
from urllib.parse import parse_qs, urlencode, urlsplit

from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.store.runs import Run
from sitemapcrawler.system.shell import needs_extra
from sitemapcrawler.text import without_passwords

QUEUE = "sitemapcrawler"
SLICE_TASK = "sitemapcrawler.slice"
VISIBILITY_SECONDS = 6 * 3600
"""For brokers that redeliver messages. A dead worker's slice is requeued from the store much sooner."""

_SOCKET_SECONDS = 10
_SETTINGS = {
    "accept_content": ["json"],
    "task_serializer": "json",
    "task_default_queue": QUEUE,
    "task_ignore_result": True,
    "task_publish_retry": False,
    # Together these keep a busy worker from holding messages that an idle one could take.
    "task_acks_late": True,
    "worker_prefetch_multiplier": 1,
    "worker_enable_prefetch_count_reduction": False,
    "worker_enable_remote_control": False,
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
    "broker_channel_error_retry": True,
    "broker_transport_options": {
        # If Redis is away for an emulated ack, kombu never frees that slot. Without it, acks are local.
        "ack_emulation": False,
        "visibility_timeout": VISIBILITY_SECONDS,
        "socket_timeout": _SOCKET_SECONDS,
        "socket_connect_timeout": _SOCKET_SECONDS,
        "max_retries": 1,
        "interval_start": 0,
    },
}


class Broker:
    def __init__(self, url: str) -> None:
        """Fails unless the broker answers."""
        _check(url)
        try:
            from celery import Celery
        except ImportError:
            raise UsageError(f"--broker {needs_extra('fleet')}") from None
        self.name = without_passwords(url)
        self._app = Celery("sitemapcrawler", set_as_current=False)
        # To kombu, these are servers to try in turn.
        url = ";".join(map(_with_certificate_checks, url.split(";")))
        # CELERY_BROKER_URL, which may be set for some other program, would beat a plain broker_url.
        self._app.conf.update(_SETTINGS, broker_read_url=url, broker_write_url=url)
        self.waiting()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._app.close()

    def send(self, run: Run, lease: str) -> None:
        """Queue a slice. If the broker is down, a worker's sweep sends it again later."""
        with suppress(RefusedError), self._connection() as connection:
            message = run.site.id, run.id, lease
            self._app.send_task(SLICE_TASK, message, connection=connection, ignore_result=True)

    def waiting(self) -> int:
        """How many messages no worker has taken yet."""
        with self._connection() as connection:
            return int(self._app.amqp.queues[QUEUE](connection.default_channel).queue_declare().message_count)

    def consume(self, work: Callable[[int, int, str], None], slots: int) -> bool:
        """Call ``work`` for each message, in ``slots`` threads, until SystemExit. False if Celery gave up."""

        def slice_task(site_id: int, run_id: int, lease: str) -> None:
            work(site_id, run_id, lease)

        self._app.task(name=SLICE_TASK, shared=False)(slice_task)
        # The pool's threads look the task up in the default app.
        self._app.set_default()
        # Not Celery's Worker, which prints a banner and takes over the signals and the log.
        controller = self._app.WorkController(
            pool_cls="threads",
            concurrency=slots,
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )
        controller.start()
        return not controller.exitcode

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        from kombu.exceptions import KombuError

        try:
            connection = self._app.connection_for_write()
            failures = (KombuError, OSError, *connection.connection_errors, *connection.channel_errors)
        except (ImportError, AttributeError):
            raise UsageError(f"--broker {self.name} {needs_extra('fleet')}") from None
        except (KeyError, ValueError, TypeError):
            raise UsageError(_WRONG_URL) from None
        try:
            with connection:
                yield connection
        except failures as error:
            advice = "Check that it is running."
            if self.name.lower().startswith("rediss://"):
                advice += " If its certificate is your own, add ?ssl_ca_certs=FILE to the URL."
            cause = str(error).rstrip(".")
            raise RefusedError(f"Cannot reach the broker {self.name}: {cause}. {advice}") from None


_WRONG_URL = (
    "--broker should look like redis://:password@host:6379/0, with any / ? # or @ in the password "
    "percent-encoded."
)


def _with_certificate_checks(url: str) -> str:
    """Left to itself, kombu accepts any certificate, and then sends the password."""
    address = urlsplit(url)
    if address.scheme != "rediss" or "ssl_cert_reqs" in parse_qs(address.query):
        return url
    settings = {"ssl_cert_reqs": ["required"], "ssl_check_hostname": ["true"], **parse_qs(address.query)}
    return address._replace(query=urlencode(settings, doseq=True)).geturl()


def _check(url: str) -> None:
    """Check the URL before any library can quote a piece of the password as a wrong host or port."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise UsageError(_WRONG_URL) from None
    if "://" not in url or "@" in parts.path + parts.query + parts.fragment or len(url.split()) > 1:
        raise UsageError(_WRONG_URL)
