"""The file that a report goes to."""

import os
from pathlib import Path

from sitemapcrawler.errors import RefusedError, UsageError
from sitemapcrawler.system.files import draft_of


def require_writable(flag: str, path: Path) -> None:
    """Find out before the work, and without making anything."""
    try:
        nearest = next(each for each in (path, *path.absolute().parents) if each.exists())
        if nearest == path and nearest.is_dir():
            cause = f"{nearest} is a folder"
        elif nearest != path and not nearest.is_dir():
            cause = f"{nearest} is a file"
        elif not os.access(nearest, os.W_OK):
            cause = f"{nearest} is not writable"
        else:
            return
    except OSError as error:
        cause = str(error.strerror)
    raise UsageError(f"Cannot write {flag} {path}: {cause}. Name another file.")


def write_report(flag: str, path: Path, text: str) -> None:
    try:
        with draft_of(path) as draft:
            draft.write_bytes(text.encode(errors="replace"))
    except OSError as error:
        raise RefusedError(f"Cannot write {flag} {path}: {error.strerror}. It was left as it is.") from None
