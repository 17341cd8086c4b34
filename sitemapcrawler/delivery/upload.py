"""``--upload``: making a folder elsewhere hold the published files.

The sitemap files there are first copied to a temporary folder, so that the code which reads ``--out`` reads
them too. No list of pending changes is kept. So it does not matter how the last upload ended, which machine
made it, or whether a deploy has since wiped the folder.
"""

import re
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit

from sitemapcrawler import urls
from sitemapcrawler.delivery.destinations import Destination, UploadError, connect
from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.http.client import Fetcher
from sitemapcrawler.http.messages import NoAnswerError
from sitemapcrawler.options.fields import Options
from sitemapcrawler.publish.files import Staged
from sitemapcrawler.publish.published import ORIGINAL, Place, is_index, is_our_file, locations_in
from sitemapcrawler.publish.robots import ROBOTS, left_alone, line_to_add, with_line
from sitemapcrawler.records.summary import Status, Summary
from sitemapcrawler.scope import Scope
from sitemapcrawler.sitemap.write.split import ENTRY_POINT, PART, TEXT_FILE
from sitemapcrawler.system.shell import needs_extra

_LIBRARIES = {"s3": "s3fs", "gs": "gcsfs", "sftp": "paramiko"}
_SERIES_FILE = re.compile(r"sitemap(?:-news)?(?:\.[0-9]+)?\.(?:html|xml(?:\.gz)?)")
_PATH_BELOW = re.compile(r"(?:\w[\w.-]{0,200}/){0,8}\w[\w.-]{0,200}")


class Places(NamedTuple):
    """The folders whose files a run replaces."""

    all: list[Place]
    """``--out`` and then, if there is an ``--upload`` that could be read, a copy of its sitemap files."""
    failure: str | None = None
    """Why the destination could not be read."""


def check_upload(url: str | None) -> None:
    library = _LIBRARIES.get(urlsplit(url or "").scheme)
    if library and not find_spec(library):
        raise UsageError(f"--upload {needs_extra('upload')}")


@dataclass(frozen=True)
class UploadTrial:
    is_served: bool
    """Whether the site gave the file that was sent, and so whether the folder is the site's own."""
    names: list[str]
    """Of what is in the folder."""
    warning: str | None


def try_upload(options: Options, scope: Scope) -> UploadTrial:
    """Send a small file, ask the site for it, and delete it again. No folder is made."""
    assert options.upload
    name, is_served = f"sitemapcrawler-test-{secrets.token_hex(6)}.txt", False
    try:
        with connect(options) as destination:
            destination.write(name, name.encode())
            try:
                with suppress(NoAnswerError):
                    response = Fetcher(options.but(retries=0), scope.source_root).get(scope.root + name)
                    is_served = response.status == 200 and response.body == name.encode()
            finally:
                destination.delete(name)
            return UploadTrial(is_served, sorted(destination.names), destination.warning)
    except UploadError as error:
        raise RefusedError(f"The trial upload to {without_login(options.upload)} failed: {error}.") from None


def without_login(url: str) -> str:
    """A destination as messages name it."""
    address = urlsplit(url)
    return f"{address.scheme}://{address.netloc.rpartition('@')[2]}{address.path.rstrip('/')}"


@contextmanager
def places_of(options: Options, root: str, with_our_parts: bool = True) -> Iterator[Places]:
    """Nothing at the destination is changed, and no connection stays open."""
    places, failure = [Place(options.out, root, str(options.out))], None
    with ExitStack() as stack:
        if options.upload:
            try:
                with connect(options) as destination:
                    copy = Path(stack.enter_context(TemporaryDirectory(prefix="sitemapcrawler-")))
                    _download(destination, copy, root, with_our_parts)
                places.append(Place(copy, root, without_login(options.upload)))
            except UploadError as error:
                failure = str(error)
        yield Places(places, failure)


def _download(destination: Destination, copy: Path, root: str, with_our_parts: bool) -> None:
    for name in destination.names:
        could_be_ours = any(form.fullmatch(name) for form in (PART, _SERIES_FILE, TEXT_FILE))
        if name in (ENTRY_POINT, ORIGINAL) or (with_our_parts and could_be_ours):
            (copy / name).write_bytes(destination.read(name))
    for index in (copy / ENTRY_POINT, copy / ORIGINAL):
        if is_our_file(index) or not is_index(index):
            continue
        for loc in locations_in(index):
            name = loc.rpartition("/")[2]
            if (url := urls.on_site(loc, root)) and url.startswith(root):
                name = url.removeprefix(root)
            is_there = _PATH_BELOW.fullmatch(name) and name.partition("/")[0] in destination.names
            if is_there and not (copy / name).exists():
                with suppress(FileNotFoundError):
                    content = destination.read(name)
                    (copy / name).parent.mkdir(parents=True, exist_ok=True)
                    (copy / name).write_bytes(content)


def upload(summary: Summary, staged: Staged, places: Places, options: Options) -> Summary:
    """The summary with what the upload did. A destination that the guard could not read is not written."""
    if options.upload is None:
        return summary
    failure = places.failure
    if options.dry_run:
        return summary.warned(failure and f"The upload's destination could not be read: {failure}.")
    if failure is None:
        sender = _Sender(summary, staged, places.all[-1], options)
        try:
            with connect(options) as destination:
                sender.send(destination)
        except UploadError as error:
            failure = str(error)
        summary = sender.summary
    if failure:
        return summary.failed(
            f"The files are in {options.out}, but the upload to {without_login(options.upload)} failed: "
            f"{failure}.\nNo file there is half written, and the next run finishes the upload."
        )
    if summary.uploaded_files or summary.deleted_uploads:
        return replace(summary, status=Status.PUBLISHED)
    return summary


class _Sender:
    def __init__(self, summary: Summary, staged: Staged, copy: Place, options: Options) -> None:
        self.summary = summary
        self._staged, self._copy, self._options = staged, copy, options

    def send(self, destination: Destination) -> None:
        self.summary = self.summary.warned(destination.warning)
        names = [name for name in self._staged.to_serve if name != ROBOTS]
        outdated = [name for name in names if self._is_outdated(destination, name)]
        destination.prepare()
        original = self._copy.original_to_keep()
        if original is not None:
            self._write(destination, ORIGINAL, original)
            self.summary = self.summary.advised(self._copy.note_on_original)
        for name in outdated:
            self._write(destination, name, self._local(name))
        if self._options.robots == "write":
            self._add_robots_line(destination)
        for name in self._copy.obsolete_files(names, self._staged.state.text_files):
            destination.delete(name)
            self.summary = replace(self.summary, deleted_uploads=(*self.summary.deleted_uploads, name))

    def _is_outdated(self, destination: Destination, name: str) -> bool:
        if name not in destination.names:
            return True
        if (self._copy.read(name) or destination.read(name)) == self._local(name):
            return False
        # As in --out, the entry point and the text files are replaced whoever wrote them.
        if name == ENTRY_POINT or name.endswith(".txt") or self._copy.is_ours(name):
            return True
        if name.endswith(".html"):
            self.summary = self.summary.warned(
                f"The {name} at the upload's destination was not written by sitemapcrawler, so it is left "
                "alone. Delete it to have the new one uploaded."
            )
            return False
        raise RefusedError(
            f"the index needs the name {name}, and the file of that name there was not written by "
            "sitemapcrawler. Nothing was uploaded. Delete or rename that file"
        )

    def _add_robots_line(self, destination: Destination) -> None:
        root, site = self.summary.site, self._staged.site_robots
        sitemap = root + ENTRY_POINT
        # Search engines read robots.txt only at the top of the host.
        is_top = urls.target(root) == "/"
        if is_top and ROBOTS in destination.names:
            old = destination.read(ROBOTS)
            new = with_line(old, sitemap)
            if new != old:
                self._write(destination, ROBOTS, new)
            self.summary = self.summary.warned(
                *left_alone(new, f"{self._copy.label}/{ROBOTS}", site, sitemap)
            )
        elif is_top and site.is_absent and ROBOTS in self._staged.to_serve:
            self._write(destination, ROBOTS, self._local(ROBOTS))
        else:
            self.summary = self.summary.warned(*line_to_add(site, sitemap))

    def _write(self, destination: Destination, name: str, content: bytes) -> None:
        destination.write(name, content)
        self.summary = replace(self.summary, uploaded_files=(*self.summary.uploaded_files, name))

    def _local(self, name: str) -> bytes:
        return (self._options.out / name).read_bytes()
