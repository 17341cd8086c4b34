"""S3 and Google Cloud Storage.

An object appears whole or not at all. But it is a new object, which keeps nothing of the one that it
replaces: neither the type that it is served with, nor who may read it.
"""

from base64 import b64encode
from collections import defaultdict
from contextlib import suppress
from hashlib import md5
from pathlib import PurePosixPath
from typing import Any

from sitemapcrawler.options.fields import Options
from sitemapcrawler.sitemap.write.split import ENTRY_POINT

_CONTENT_TYPES = {
    ".xml": "application/xml",
    ".orig": "application/xml",
    ".gz": "application/gzip",
    ".html": "text/html; charset=utf-8",
    ".txt": "text/plain; charset=utf-8",
}
# Unless they are told otherwise, Google serves the old object for an hour, and CloudFront for a day.
_CACHE_CONTROL = "no-cache"

_EVERYONE = "uri=http://acs.amazonaws.com/groups/global/AllUsers"
_GRANTEE_KEYS = {"ID": "id", "URI": "uri", "EmailAddress": "emailAddress"}
_GRANT_KEYWORDS = {
    "READ": "GrantRead",
    "READ_ACP": "GrantReadACP",
    "WRITE_ACP": "GrantWriteACP",
    "FULL_CONTROL": "GrantFullControl",
}


class _Bucket:
    warning: str | None = None

    def __init__(self, file_system: Any, bucket: str, folder: str) -> None:
        self._file_system, self._bucket, self._folder = file_system, bucket, folder.strip("/")
        self.names: set[str] = set()
        with suppress(FileNotFoundError):
            paths = file_system.ls(self._path("").rstrip("/"), detail=False)
            self.names = {path.rpartition("/")[2] for path in paths}

    def _key(self, name: str) -> str:
        return f"{self._folder}/{name}".lstrip("/")

    def _path(self, name: str) -> str:
        return f"{self._bucket}/{self._key(name)}"

    def _model_for(self, name: str) -> str | None:
        """The key of the object whose readers a new one gets. A new part is as public as its index."""
        return next((self._key(each) for each in (name, ENTRY_POINT) if each in self.names), None)

    def read(self, name: str) -> bytes:
        return bytes(self._file_system.cat_file(self._path(name)))

    def prepare(self) -> None:
        """A bucket has no folders to make, and no half-written objects to remove."""

    def delete(self, name: str) -> None:
        self._file_system.rm_file(self._path(name))


class S3Bucket(_Bucket):
    def __init__(self, bucket: str, folder: str, options: Options) -> None:
        from s3fs import S3FileSystem

        settings = {
            "connect_timeout": options.timeout,
            "read_timeout": options.timeout,
            "retries": {"max_attempts": options.retries},
            # Over https the checksum trails the body, under a Content-Encoding that some stores then serve.
            "request_checksum_calculation": "when_required",
        }
        file_system = S3FileSystem(config_kwargs=settings, skip_instance_cache=True, use_listings_cache=False)
        file_system.retries = 1  # Its own tries would multiply those of botocore.
        super().__init__(file_system, bucket, folder)

    def write(self, name: str, content: bytes) -> None:
        self._file_system.call_s3(
            "put_object",
            Bucket=self._bucket,
            Key=self._key(name),
            Body=content,
            ContentMD5=b64encode(md5(content, usedforsecurity=False).digest()).decode(),
            ContentType=_CONTENT_TYPES[PurePosixPath(name).suffix],
            CacheControl=_CACHE_CONTROL,
            **self._access_like(self._model_for(name)),
        )

    def _access_like(self, key: str | None) -> dict[str, str]:
        """The keywords that give a new object this one's ACL. A bucket with ACLs turned off takes none."""
        if key is None:
            return {}
        try:
            acl = self._file_system.call_s3("get_object_acl", Bucket=self._bucket, Key=key)
        except OSError:
            # Some stores have no ACLs, and credentials that may not read one could not set one either.
            return {}
        grantees: defaultdict[str, list[str]] = defaultdict(list)
        for grant in acl.get("Grants", ()):
            for field, word in _GRANTEE_KEYS.items():
                if grant["Grantee"].get(field) and grant["Permission"] in _GRANT_KEYWORDS:
                    grantees[grant["Permission"]].append(f"{word}={grant['Grantee'][field]}")
        owner = f"id={acl.get('Owner', {}).get('ID')}"
        others = {(right, who) for right in grantees for who in grantees[right] if who != owner}
        if not others:
            return {}
        if others == {("READ", _EVERYONE)}:
            # Many stores know only the canned ACLs.
            return {"ACL": "public-read"}
        return {_GRANT_KEYWORDS[right]: ", ".join(whom) for right, whom in grantees.items()}


class GoogleBucket(_Bucket):
    def __init__(self, bucket: str, folder: str, options: Options) -> None:
        from gcsfs.core import GCSFileSystem

        file_system = GCSFileSystem(
            access="full_control",
            consistency="md5",
            requests_timeout=options.timeout,
            skip_instance_cache=True,
            use_listings_cache=False,
        )
        super().__init__(file_system, bucket, folder)

    def write(self, name: str, content: bytes) -> None:
        model = self._model_for(name)
        wanted = self._acl(model) if model else []
        self._file_system.pipe_file(
            self._path(name),
            content,
            content_type=_CONTENT_TYPES[PurePosixPath(name).suffix],
            fixed_key_metadata={"cache_control": _CACHE_CONTROL},
        )
        if wanted and wanted != self._acl(self._key(name)):
            self._file_system.call("PATCH", "b/{}/o/{}", self._bucket, self._key(name), json={"acl": wanted})

    def _acl(self, key: str) -> list[dict[str, str]]:
        """Empty in a bucket with uniform access."""
        found = self._file_system.call(
            "GET", "b/{}/o/{}", self._bucket, key, projection="full", json_out=True
        )
        return [{"entity": each["entity"], "role": each["role"]} for each in found.get("acl", ())]
