"""Files in an S3 bucket.

An object cannot be added to, and a multipart upload takes no small parts. So a file that grows
keeps the bytes since its last whole part in a "tail" object, until it is sealed. Each tail is named
for where it ends, and none is rewritten: a request that timed out may still land much later.
"""

import shutil
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import batched, groupby
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import parse_qs, unquote, urlsplit

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from apps.files import scratch
from apps.files.errors import GapError, StoreDownError

PART_BYTES = 8 * 2**20
_TAILS = "@tails/"
_CONFIG = Config(
    connect_timeout=2,
    read_timeout=10,
    max_pool_connections=40,
    # Many stores other than Amazon's refuse the newer checksums.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class Bucket:
    def __init__(self, url: str, tries: int = 1) -> None:
        parts = urlsplit(url)
        self.name, self.trouble = parts.path.strip("/"), ""
        self.client = boto3.session.Session().client(
            "s3",
            endpoint_url=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
            aws_access_key_id=parts.username and unquote(parts.username),
            aws_secret_access_key=parts.password and unquote(parts.password),
            region_name=parse_qs(parts.query).get("region", ["us-east-1"])[0],
            config=_CONFIG.merge(Config(retries={"mode": "standard", "total_max_attempts": tries})),
        )

    def make(self) -> None:
        try:
            self._call("head_bucket")
        except FileNotFoundError:
            self._call("create_bucket")

    def check(self) -> None:
        self._call("list_objects_v2", MaxKeys=1)

    def size(self, key: str) -> int:
        return self._of_file("head_object", key)["ContentLength"]

    def read(self, key: str, offset: int, count: int | None) -> bytes:
        last = "" if count is None else offset + count - 1
        asked = {"Range": f"bytes={offset}-{last}"} if offset or count else {}
        with self._asking():
            return self._of_file("get_object", key, **asked)["Body"].read()

    @contextmanager
    def opened(self, key: str) -> Iterator[tuple[int, IO[bytes]]]:
        found = self._of_file("get_object", key)
        with self._asking(), closing(found["Body"]) as body:
            yield found["ContentLength"], body

    def listed(self, key: str) -> Iterator[str]:
        return (name for name, _ in groupby(x.partition(_TAILS)[0] for x in self._keys(key + "/")))

    @contextmanager
    def local(self, key: str) -> Iterator[Path]:
        with scratch.folder() as folder:
            path = folder / PurePosixPath(key).name
            for each in list(self.listed(key)) or [key]:
                copy = path / PurePosixPath(each).relative_to(key)
                copy.parent.mkdir(parents=True, exist_ok=True)
                with (
                    suppress(FileNotFoundError),
                    self.opened(each) as (_, body),
                    copy.open("wb") as file,
                ):
                    shutil.copyfileobj(body, file, PART_BYTES)
            yield path

    def write(self, key: str, content: IO[bytes], is_durable: bool) -> None:
        with self._asking():
            self.client.upload_fileobj(content, self.name, key)

    def take(self, key: str, path: Path) -> None:
        with path.open("rb") as file:
            self.write(key, file, True)

    def copy(self, key: str, source: str) -> None:
        with self._asking():
            self.client.copy({"Bucket": self.name, "Key": source}, self.name, key)

    def append(self, key: str, offset: int, content: bytes) -> None:
        number, within, end = *divmod(offset, PART_BYTES), offset + len(content)
        tails, held = self._tails(key), b""
        upload = self._upload(key) if end >= PART_BYTES else None
        if offset and (offset not in tails or (number and not upload)):
            size = -1
            with suppress(FileNotFoundError):
                size = self.size(key)
            if size >= end:
                return  # it has this already, and the answer was lost
            if size < offset or number:
                raise GapError
            held = self.read(key, 0, within)  # it was stored whole, as by a restore
        elif within:
            held = self.read(_tail(key, offset), 0, None)
        is_reopened, held = bool(held) and offset not in tails, held + content
        while len(held) >= PART_BYTES:
            upload = upload or self._call("create_multipart_upload", Key=key)["UploadId"]
            number, part, held = number + 1, held[:PART_BYTES], held[PART_BYTES:]
            self._call("upload_part", Key=key, UploadId=upload, PartNumber=number, Body=part)
        self._call("put_object", Key=_tail(key, end), Body=held)
        self._delete([_tail(key, each) for each in tails if each < offset] + [key] * is_reopened)

    def seal(self, key: str) -> None:
        if not (tails := self._tails(key)):
            return
        tail, count = self.read(_tail(key, max(tails)), 0, None), max(tails) // PART_BYTES
        if not count:
            self._call("put_object", Key=key, Body=tail)
        elif upload := self._upload(key):
            self._complete({"Key": key, "UploadId": upload}, count, tail)
        elif self.size(key) != max(tails):
            raise GapError
        self._delete(_tail(key, each) for each in tails)

    def erase(self, key: str) -> None:
        for each in self._uploads(key + "/"):
            self._call("abort_multipart_upload", Key=each["Key"], UploadId=each["UploadId"])
        self._delete([*self._keys(key + "/"), *self._keys(key + _TAILS), key])

    def _complete(self, upload: dict[str, str], count: int, tail: bytes) -> None:
        with self._asking():
            pages = self.client.get_paginator("list_parts").paginate(Bucket=self.name, **upload)
            tags = {x["PartNumber"]: x["ETag"] for page in pages for x in page.get("Parts", ())}
        if not tags.keys() >= set(range(1, count + 1)):
            raise GapError
        if tail:
            count += 1
            tags[count] = self._call("upload_part", **upload, PartNumber=count, Body=tail)["ETag"]
        parts = [{"PartNumber": n, "ETag": tags[n]} for n in range(1, count + 1)]
        self._call("complete_multipart_upload", **upload, MultipartUpload={"Parts": parts})

    def _of_file(self, action: str, key: str, **arguments: Any) -> Any:
        """Until its first part is whole, the last tail of a growing file is all of it."""
        try:
            return self._call(action, Key=key, **arguments)
        except FileNotFoundError:
            if (end := max(self._tails(key), default=PART_BYTES)) >= PART_BYTES:
                raise
        return self._call(action, Key=_tail(key, end), **arguments)

    def _tails(self, key: str) -> list[int]:
        return [int(each.rpartition("/")[2]) for each in self._keys(key + _TAILS)]

    def _keys(self, prefix: str) -> Iterator[str]:
        with self._asking():
            pages = self.client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self.name, Prefix=prefix):
                yield from (each["Key"] for each in page.get("Contents", ()))

    def _delete(self, keys: Iterable[str]) -> None:
        for some in batched(keys, 1000, strict=False):
            doomed = {"Objects": [{"Key": each} for each in some], "Quiet": True}
            if errors := self._call("delete_objects", Delete=doomed).get("Errors"):
                raise StoreDownError(f"It would not delete a file: {errors[0]['Code']}")

    def _upload(self, key: str) -> str | None:
        return min((x["UploadId"] for x in self._uploads(key) if x["Key"] == key), default=None)

    def _uploads(self, prefix: str) -> list[dict[str, Any]]:
        return self._call("list_multipart_uploads", Prefix=prefix).get("Uploads", [])

    def _call(self, action: str, **arguments: Any) -> Any:
        with self._asking():
            return getattr(self.client, action)(Bucket=self.name, **arguments)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """Once the store is silent, calls fail at once: a camera must not wait on each."""
        if self.trouble:
            raise StoreDownError(self.trouble)
        try:
            yield
        except ClientError as error:
            if error.response["Error"].get("Code") in ("404", "NoSuchKey"):
                raise FileNotFoundError(str(error)) from error
            raise StoreDownError(str(error)) from error
        except (BotoCoreError, Boto3Error) as error:
            self.trouble = str(error)
            threading.Thread(target=self._wait_for_it, daemon=True).start()
            raise StoreDownError(str(error)) from error

    def _wait_for_it(self) -> None:
        while self.trouble:
            time.sleep(0.5)
            with suppress(BotoCoreError):
                with suppress(ClientError):
                    self.client.head_bucket(Bucket=self.name)
                self.trouble = ""


def _tail(key: str, end: int) -> str:
    return f"{key}{_TAILS}{end}"


at = cache(Bucket)
