"""What a task may carry, what a worker makes of it, and whose turn it is."""

import sys
from dataclasses import replace

import pytest

from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.fleet.broker import Broker
from sitemapcrawler.fleet.submit import submit
from sitemapcrawler.fleet.task import Task, WorkerPolicy
from sitemapcrawler.options.config import read_config
from sitemapcrawler.options.fields import Options
from sitemapcrawler.runs.begin import exclusive_run
from sitemapcrawler.runs.job import Job
from sitemapcrawler.store import leases
from sitemapcrawler.store.database import Database
from tests.support.servers import free_port

URL = "https://example.com/"
WORKER_ONLY_OPTIONS = {
    "auth": "me:secret",
    "header": ["Cookie: secret"],
    "after_publish": "echo secret",
    "upload": "sftp://example.com/secret",
    "heartbeat": "https://example.com/secret",
    "webhook": "https://example.com/secret",
    "notify": ["json://example.com/secret"],
    "chromium": "/secret",
    "html_template": "/secret",
    "report": "/secret",
}


@pytest.fixture
def policy(tmp_path):
    def read(text):
        (tmp_path / "worker.toml").write_text(f'out = "/srv/maps"\n{text}')
        return WorkerPolicy.read(read_config(tmp_path / "worker.toml"), ())

    return read


def task_for(url, **options):
    return Task.from_json(Task.of(Job.of(url, Options(**{"out": "/srv/maps/a", **options}))).to_json())


@pytest.mark.parametrize("name", WORKER_ONLY_OPTIONS)
def test_neither_submit_nor_a_worker_accepts_a_secret_a_program_or_a_file(name, policy):
    with pytest.raises(UsageError, match=name.replace("_", "-")) as refusal:
        task_for(URL, **{name: WORKER_ONLY_OPTIONS[name]})
    assert "secret" not in str(refusal.value)
    forged = replace(task_for(URL), options={"out": "/srv/maps/a", name: WORKER_ONLY_OPTIONS[name]})
    with pytest.raises(UsageError, match=name.replace("_", "-")):
        policy("").job(forged, URL)


def test_submit_refuses_a_login_in_the_address_a_folder_and_sqlite(tmp_path):
    for site, options, cause in [
        ("https://me:secret@example.com/", Options(), "--auth"),
        (str(tmp_path), Options(public_url=URL), "is a folder"),
        (URL, Options(state="state.db"), "PostgreSQL"),
    ]:
        with pytest.raises(UsageError, match=cause):
            submit(Job.of(site, options), "memory://")


def test_options_reach_the_worker_and_the_servers_passwords_do_not(policy):
    asked = {"with_": "images", "min_interval": "90m", "rule": [{"tag": "a", "priority": 1}], "max_depth": 0}
    task = task_for(URL, state="postgresql://u:secret@db/x", broker="redis://:secret@queue", **asked)
    assert "secret" not in task.to_json()
    assert policy("").job(task, URL).options.model_dump() == Options(out="/srv/maps/a", **asked).model_dump()


@pytest.mark.parametrize("out", ["/srv/maps/../etc", "/srv/maps-2", "/"])
def test_out_must_be_inside_the_workers_folder(out, policy):
    with pytest.raises(UsageError, match="--out"):
        policy("").job(task_for(URL, out=out), URL)


def test_one_destination_for_all_sites_gets_a_folder_for_each(policy):
    worker = policy('upload = "s3://maps/"\n[[site]]\nurl = "example.org"\nupload = "sftp://example.org/www"')
    assert worker.job(task_for(URL, out="/srv/maps/a/b#c"), URL).options.upload == "s3://maps/a/b%23c"
    other = "https://example.org/"
    assert worker.job(task_for(other), other).options.upload == "sftp://example.org/www"


def test_the_owner_of_the_webhook_may_ask_for_warnings(policy):
    assert policy('alert-on = "warning"').job(task_for(URL), URL).options.alert_on == "warning"


def test_credentials_go_only_to_the_site_of_their_table(policy):
    worker = policy('[[site]]\nurl = "staging.example.com/docs"\nauth = "me:secret"\nevery = "6h"')
    own = worker.job(task_for("https://staging.example.com/docs/?next=x", public_url=URL, insecure=True), URL)
    assert (own.options.auth, own.start, own.options.insecure) == (
        "me:secret",
        "https://staging.example.com/docs",
        False,
    )
    for url in [
        "http://staging.example.com/docs/",
        "https://staging.example.com/",
        "https://example.org/docs/",
    ]:
        task = task_for(url, public_url="https://staging.example.com/docs/")
        assert worker.job(task, "https://staging.example.com/docs/").options.auth is None
    with pytest.raises(UsageError, match="every site"):
        policy('auth = "me:secret"')
    with pytest.raises(UsageError, match="Did you mean auth"):
        policy('[[site]]\nurl = "example.com"\nauht = "me:secret"')


@pytest.mark.parametrize("password", ["top-secret", "top/secret", "top@secret", "top#secret", "top secret"])
def test_no_message_shows_a_password(password):
    address = f"user:{password}@127.0.0.1:{free_port()}/0"
    for connect, url in [(Broker, f"redis://{address}"), (Database, f"postgresql://{address}")]:
        with pytest.raises((UsageError, RefusedError)) as error:
            connect(url)
        assert "top" not in str(error.value)
        assert "secret" not in str(error.value)


def test_a_missing_extra_is_named_with_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "celery", None)
    with pytest.raises(UsageError, match=r"pip install '\.\[fleet\]'"):
        Broker("memory://")


def test_slices_neither_multiply_nor_decay(database, monkeypatch):
    job = Job.of(URL, Options(state=database.new_database()))
    with exclusive_run(job, Task.of(job).to_json()) as run:
        (ends, dies, waits), _ = leases.queue_slices(run, 3)
        assert leases.queue_slices(run, 3) == ([], [])
        assert leases.stage(run) == "queued"

        assert leases.begin_slice(run, ends)
        assert not leases.begin_slice(run, ends), "delivered twice at once"
        following = leases.end_slice(run, ends)
        assert not leases.begin_slice(run, ends), "delivered again later"

        assert leases.begin_slice(run, dies)
        assert (leases.stage(run), leases.live_workers(run)) == ("running", 0)
        clock = run.site.database.clock
        monkeypatch.setattr(Database, "clock", lambda _: clock() + leases.LEASE_SECONDS)
        (heir,), dead = leases.queue_slices(run, 3)
        assert dead == [dies]
        assert not leases.renew_slice(run, dies)
        assert leases.end_slice(run, dies) is None

        all_lost, _ = leases.queue_slices(run, 3, delivered_until=float("inf"))
        assert set(all_lost) == {following, heir, waits}


def test_a_task_of_the_last_release_is_read():
    stored = '{"start": "https://example.com/", "options": {}, "chains": [{"ticket": "a"}], "began": 5}'
    assert Task.from_json(stored) == Task(URL, {}, slices=1, began=5)
