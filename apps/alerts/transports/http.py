"""What the transports that speak HTTP share."""

import re
from typing import Any
from urllib.parse import urlsplit

import httpx
from django.core.exceptions import ValidationError

from apps.alerts.transports.contract import TIMEOUT_S, SecretField, TransportError

_MOST_BYTES = 2**20
_LONGEST_WAIT_S = 300


class UrlField(SecretField):
    """Any part of an address may be its secret."""

    def validate(self, value: str) -> None:
        super().validate(value)
        try:
            url = httpx.URL(value)
            is_whole = url.scheme in ("http", "https") and host(value) and urlsplit(value).port != 0
        except httpx.InvalidURL, ValueError:
            is_whole = False
        if value and not is_whole:
            raise ValidationError("Give a whole address, beginning with http:// or https://.")


def host(url: str) -> str:
    return httpx.URL(url).raw_host.decode()


def origin(url: str) -> str:
    return f"{httpx.URL(url).scheme}://{httpx.URL(url).netloc.decode()}"


def request(method: str, url: str, **options: Any) -> httpx.Response:
    """It follows no redirect, which would drop the body, and reads only the start of a long one."""
    timeout = httpx.Timeout(TIMEOUT_S, connect=TIMEOUT_S / 2)
    headers = {"Accept-Encoding": "identity", "User-Agent": "SitePortal"}
    try:
        with (
            httpx.Client(timeout=timeout, trust_env=False, headers=headers) as client,
            client.stream(method, url, **options) as answer,
        ):
            content = b""
            for chunk in answer.iter_raw():
                if len(content := content + chunk) > _MOST_BYTES:
                    break
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        cause = re.sub(r"\[.*?\] | \(_ssl.*", "", str(error))
        raise TransportError(f"Cannot connect to {host(url)}: {cause}.") from None
    except httpx.TransportError:
        raise TransportError("It was sent, but no clear answer came.", is_unknown=True) from None
    waits = {b"Retry-After": answer.headers.get("Retry-After", "").encode()}
    return httpx.Response(answer.status_code, headers=waits, content=content)


def check(answer: httpx.Response, cause: str = "") -> None:
    if not answer.is_success:
        wait = answer.headers["Retry-After"][:6]
        wait_s = min(int(wait), _LONGEST_WAIT_S) if wait.isdecimal() else 0
        raise refusal(answer.status_code, cause, wait_s)


def refusal(status: int, cause: str = "", wait_s: float = 0) -> TransportError:
    if 300 <= status < 400:
        cause = "Give the address that it redirects to."
    said = f"It answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
    is_passing = status >= 500 or status in (408, 425, 429)
    return TransportError(f"{said}. {cause}".strip(), not is_passing, wait_s=wait_s)
