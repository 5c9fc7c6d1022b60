"""Files in an S3 bucket.

An object cannot be added to, and a multipart upload takes no small parts. So a file that grows
keeps the bytes since its last whole part in an object of their own, until it is sealed.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import batched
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
_TAILS = ".tails"
_CONFIG = Config(
    connect_timeout=2,
    read_timeout=10,
    retries={"mode": "standard", "total_max_attempts": 2},
    max_pool_connections=40,
    # Many stores other than Amazon's refuse the newer checksums.
    request_checksum_calculation="when_required",
    response_checksum_validation="when_required",
)


class Bucket:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.name, self.trouble = parts.path.strip("/"), ""
        self.client = boto3.session.Session().client(
            "s3",
            endpoint_url=f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}",
            aws_access_key_id=parts.username and unquote(parts.username),
            aws_secret_access_key=parts.password and unquote(parts.password),
            region_name=parse_qs(parts.query).get("region", ["us-east-1"])[0],
            config=_CONFIG,
        )

    def make(self) -> None:
        try:
            self._call("head_bucket")
        except FileNotFoundError:
            self._call("create_bucket")

    def check(self) -> None:
        self._call("list_objects_v2", MaxKeys=1)

    def size(self, key: str) -> int:
        return self._call("head_object", Key=key)["ContentLength"]

    def read(self, key: str, offset: int, count: int | None) -> bytes:
        last = "" if count is None else offset + count - 1
        asked = {"Range": f"bytes={offset}-{last}"} if offset or count else {}
        with self._asking():
            return self._call("get_object", Key=key, **asked)["Body"].read()

    @contextmanager
    def opened(self, key: str) -> Iterator[tuple[int, IO[bytes]]]:
        found = self._call("get_object", Key=key)
        with self._asking(), closing(found["Body"]) as body:
            yield found["ContentLength"], body

    def listed(self, key: str) -> Iterator[str]:
        with self._asking():
            pages = self.client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self.name, Prefix=key + "/"):
                yield from (each["Key"] for each in page.get("Contents", ()))

    @contextmanager
    def local(self, key: str) -> Iterator[Path]:
        with scratch.folder() as folder:
            path = folder / PurePosixPath(key).name
            for each in list(self.listed(key)) or [key]:
                copy = path / PurePosixPath(each).relative_to(key)
                copy.parent.mkdir(parents=True, exist_ok=True)
                with suppress(FileNotFoundError), self._asking():  # its reader says what is missing
                    self.client.download_file(self.name, each, str(copy))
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
        number, within = divmod(offset, PART_BYTES)
        upload = self._upload(key) if offset + len(content) >= PART_BYTES else None
        if number and not upload and self.size(key) >= offset + len(content):
            return  # it was sealed, and the answer was lost
        held = self._tail(key, number) if within else b""
        if len(held) < within or (number and not upload):
            raise GapError
        held = held[:within] + content + held[within + len(content) :]
        while len(held) >= PART_BYTES:
            upload = upload or self._call("create_multipart_upload", Key=key)["UploadId"]
            number, part, held = number + 1, held[:PART_BYTES], held[PART_BYTES:]
            self._call("upload_part", Key=key, UploadId=upload, PartNumber=number, Body=part)
        if held or not number:
            self._call("put_object", Key=_tail_key(key, number), Body=held)

    def seal(self, key: str) -> None:
        if not (upload := self._upload(key)):
            return
        ours = {"Key": key, "UploadId": upload}
        with self._asking():
            pages = self.client.get_paginator("list_parts").paginate(Bucket=self.name, **ours)
            stored = [each for page in pages for each in page.get("Parts", ())]
        tags = {each["PartNumber"]: each["ETag"] for each in stored if each["Size"] == PART_BYTES}
        if tail := self._tail(key, len(tags)):
            number = len(tags) + 1
            tags[number] = self._call("upload_part", **ours, PartNumber=number, Body=tail)["ETag"]
        parts = [{"PartNumber": number, "ETag": tags[number]} for number in sorted(tags)]
        self._call("complete_multipart_upload", **ours, MultipartUpload={"Parts": parts})
        self.erase(key + _TAILS)

    def erase(self, key: str) -> None:
        for each in self._uploads(key + "/"):
            self._call("abort_multipart_upload", Key=each["Key"], UploadId=each["UploadId"])
        for keys in batched([*self.listed(key), key], 1000, strict=False):
            doomed = {"Objects": [{"Key": each} for each in keys], "Quiet": True}
            if errors := self._call("delete_objects", Delete=doomed).get("Errors"):
                raise StoreDownError(f"It would not delete a file: {errors[0]['Code']}")

    def _tail(self, key: str, number: int) -> bytes:
        with suppress(FileNotFoundError):
            return self.read(_tail_key(key, number), 0, None)
        return b""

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


def _tail_key(key: str, number: int) -> str:
    """Until its first part is whole, the file itself."""
    return f"{key}{_TAILS}/{number}" if number else key


at = cache(Bucket)
