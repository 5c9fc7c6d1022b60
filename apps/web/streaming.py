"""Replies that are never held in memory whole."""

import csv
import io
import re
import zipfile
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from asgiref.sync import sync_to_async
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from apps.files.places import Place

Reader = Callable[[int, int], bytes]  # (offset, count) -> bytes
_PART_BYTES = 2**19
_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")


def stream(parts: Iterator[bytes], content_type: str) -> StreamingHttpResponse:
    async def one_at_a_time() -> AsyncIterator[bytes]:
        while part := await sync_to_async(lambda: next(parts, b""))():
            yield part

    return StreamingHttpResponse(one_at_a_time(), content_type=content_type)


def ranged(request: HttpRequest, size: int, read: Reader, content_type: str) -> HttpResponseBase:
    """The whole, or the one byte range that was asked for."""
    asked = _RANGE.fullmatch(request.headers.get("Range", ""))
    first, last = asked.groups() if asked else ("", "")
    start, end = 0, size
    if first:
        start, end = int(first), min(size, int(last) + 1) if last else size
    elif last:
        start = max(0, size - int(last))
    if (first or last) and start >= end:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    offsets = range(start, start if request.method == "HEAD" else end, _PART_BYTES)
    response = stream((read(at, min(_PART_BYTES, end - at)) for at in offsets), content_type)
    response["Accept-Ranges"] = "bytes"
    response["Content-Length"] = end - start
    if first or last:
        response.status_code = 206
        response["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    return response


def file(request: HttpRequest, place: Place, content_type: str) -> HttpResponseBase:
    try:
        return ranged(request, place.size(), place.read, content_type)
    except FileNotFoundError:
        raise Http404 from None


def download(
    request: HttpRequest, place: Place, name: str, content_type: str = "application/octet-stream"
) -> HttpResponseBase:
    return _attach(file(request, place, content_type), name)


def attachment(
    name: str, parts: Iterator[bytes], content_type: str = "application/octet-stream"
) -> HttpResponseBase:
    return _attach(stream(parts, content_type), name)


def spreadsheet(name: str, rows: Iterable[Sequence[object]]) -> HttpResponseBase:
    return attachment(name, as_csv(rows), "text/csv; charset=utf-8")


def as_csv(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """CSV that Excel opens as UTF-8, and in which no text can run as a formula."""
    yield "\ufeff".encode()
    remaining = iter(rows)
    while batch := list(islice(remaining, 2000)):
        text = io.StringIO()
        csv.writer(text).writerows([_as_text(cell) for cell in row] for row in batch)
        yield text.getvalue().encode()


def archive(name: str, members: Iterable[tuple[str, Iterable[bytes]]]) -> HttpResponseBase:
    """A ZIP of files, each given as its name and its parts."""

    def parts() -> Iterator[bytes]:
        with zipfile.ZipFile(spout := _Spout(), "w", zipfile.ZIP_DEFLATED) as file:
            for inner, content in members:
                with file.open(inner, "w", force_zip64=True) as member:
                    for part in content:
                        member.write(part)
                        yield from spout.drained()
        yield from spout.drained()

    return attachment(name, parts(), "application/zip")


class _Spout(io.RawIOBase):
    """A file that cannot seek, so that zipfile never goes back over what has been sent."""

    held = b""

    def write(self, part: Any) -> int:
        self.held += part
        return len(part)

    def drained(self) -> list[bytes]:
        held, self.held = self.held, b""
        return [held] if held else []


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def _attach(response: HttpResponseBase, name: str) -> HttpResponseBase:
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response
