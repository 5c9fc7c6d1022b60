"""The log's two formats. Neither holds a secret."""

import logging
import re

from pythonjsonlogger.json import JsonFormatter

from apps.files.errors import outage

_SECRETS = re.compile(
    r"""(?x)
    (?<=://)[^/\s"']*(?=@)                            # the login in an address
    | (?<=/invitation/)[\w-]+ | (?<=/setup/)[\w-]+ | (?<=/reset/key/)[\w-]+
    | (?<=[?&]token=)[^&\s"']+ | (?<=[Bb]earer\ )[\w.~+/=-]+ | \bsp_[\w-]{16,}
    """
)


def without_secrets(text: str) -> str:
    return _SECRETS.sub("***", text)


class Plain(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))


class Json(JsonFormatter):
    """Only these fields: what libraries attach to a record may be a whole request."""

    def add_fields(self, log_data: dict, record: logging.LogRecord, message_dict: dict) -> None:
        log_data["time"] = self.formatTime(record, "%Y-%m-%dT%H:%M:%S%z")
        log_data |= {"level": record.levelname, "logger": record.name, "pid": record.process}
        log_data["message"] = without_secrets(record.getMessage())
        if trace := message_dict.get("exc_info"):
            log_data["traceback"] = without_secrets(trace)


def is_worth_keeping(record: logging.LogRecord) -> bool:
    """An outage gets one line, with no traceback. A client that has left gets none."""
    error = record.exc_info[1] if record.exc_info else None
    if cause := outage(error):
        said = str(error).partition("\n")[0]
        record.msg, record.args = f"{record.getMessage()}: {cause} ({said})", None
        record.exc_info = record.exc_text = None
    return "CancelledError exception in shielded" not in str(record.msg)
