"""The output folder: files are written beside their places, then renamed into them."""

import itertools
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sitemapcrawler import urls
from sitemapcrawler.errors import RefusedError
from sitemapcrawler.publish.published import Place
from sitemapcrawler.records.summary import PublishedFile
from sitemapcrawler.sitemap.write.split import in_series
from sitemapcrawler.system.files import folder_lock, replace_file, set_permissions, sync_folder

READABLE_BY_ALL = 0o444

_TEMPORARY = ".{}.sitemapcrawler-tmp"


@dataclass(frozen=True)
class Draft:
    """A file's new bytes, on disk and not yet in place."""

    temporary: Path
    place: Path
    is_new: bool

    def write(self, content: bytes) -> None:
        self.temporary.unlink(missing_ok=True)
        with self.temporary.open("xb") as file:
            file.write(content)
            file.flush()
            if self.is_new:
                set_permissions(file.fileno(), os.fstat(file.fileno()).st_mode | READABLE_BY_ALL)
            else:
                old = self.place.stat()
                set_permissions(file.fileno(), old.st_mode, owned_like=old)
            os.fsync(file.fileno())


class OutputFolder(Place):
    """In a dry run it only compares the new files with the old ones, and writes nothing."""

    def __init__(self, path: Path, root: str, dry_run: bool) -> None:
        super().__init__(path, root, label=str(path))
        self.files: dict[str, PublishedFile] = {}
        self.drafts: dict[str, Draft] = {}
        self.warnings: list[str] = []
        self.dry_run = dry_run

    def is_free(self, name: str) -> bool:
        """Whether this name can be written without replacing somebody else's file."""
        return not os.path.lexists(self.path / name) or self.is_ours(name)

    def free_names(self, stem: str, suffix: str) -> Iterator[str]:
        """The names of a numbered series, less those that somebody else's files have."""
        for number in itertools.count(1):
            name = in_series(stem, number, suffix)
            if self.is_free(name):
                yield name
            else:
                self.warnings.append(
                    f"{self.path / name} was not written by sitemapcrawler, so it is left alone and the next "
                    "number is used. Delete it to free the name."
                )

    def write(self, name: str, content: bytes, count: int | None = None) -> None:
        path = self.path / name
        if path.exists() and not path.is_file():
            raise RefusedError(f"Nothing was published: {path} is not a file. Move it out of the way.")
        is_same = path.exists() and path.stat().st_size == len(content) and path.read_bytes() == content
        served_from = self.root
        if name == "robots.txt":
            served_from = urls.origin(self.root) + "/"
        self.files[name] = PublishedFile(name, served_from + name, not is_same, count)
        if is_same or self.dry_run:
            return
        place = self._place_of(path)
        self.drafts[name] = Draft(place.with_name(_TEMPORARY.format(name)), place, not place.exists())
        self.drafts[name].write(content)

    def _place_of(self, path: Path) -> Path:
        """A link to a file of the same name, as deploy tools make, is followed. No other link is."""
        if not path.is_symlink():
            return path
        target = Path(os.path.realpath(path))
        if target.name == path.name and target.is_file():
            return target
        self.warnings.append(f"{path} was a link to {target}, which is untouched. It is now a file.")
        return path

    def rename(self, names: list[str]) -> None:
        """Put these drafts in place. They are on disk when this returns."""
        drafts = [self.drafts[name] for name in names if name in self.drafts]
        for draft in sorted(drafts, key=lambda draft: not draft.is_new):
            replace_file(draft.temporary, draft.place)
        for parent in {draft.place.parent for draft in drafts}:
            sync_folder(parent)

    def remove_temporaries(self) -> None:
        drafts = [draft.temporary for draft in self.drafts.values()]
        for path in (*drafts, *self.path.glob(_TEMPORARY.format("*"))):
            with suppress(OSError):
                path.unlink()


@contextmanager
def created_folder(path: Path) -> Iterator[None]:
    """Create the folder for the block. Folders that were created are removed again if they stay empty."""
    missing = list(itertools.takewhile(lambda folder: not folder.exists(), (path, *path.parents)))
    try:
        path.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        for folder in missing:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def opened(path: Path, root: str, dry_run: bool) -> Iterator[OutputFolder]:
    """Lock the folder for this run, and remove temporary files before and after it."""
    folder = OutputFolder(path, root, dry_run)
    with ExitStack() as stack:
        if not dry_run:
            stack.enter_context(created_folder(path))
            if not stack.enter_context(folder_lock(path)):
                raise RefusedError(
                    f"Nothing was published: another run is writing to {path}. "
                    "Try again when it has finished."
                )
            folder.remove_temporaries()
            stack.callback(folder.remove_temporaries)
        yield folder
