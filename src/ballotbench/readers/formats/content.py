"""The bytes and the text of a user's file, and the limits on its size."""

from pathlib import Path

from ballotbench.core.errors import UserError
from ballotbench.readers.offers import Offer, UnclearFile

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000

_USUAL_ENCODINGS = {"cp1252": "Excel's CSV on Windows", "utf-16": "Excel's Unicode Text"}
_NOT_IN_CP1252 = b"\x81\x8d\x8f\x90\x9d"


def check_limit(name: object, size: int, limit: int, what: str) -> None:
    """Refuse a file that has more than `limit` of `what`, such as rows, before it fills memory."""
    if size > limit:
        raise UserError(
            f"{name} has more than the limit of {limit:,} {what}. Split it, or keep fewer dates, "
            "draws or columns."
        )


def read_bytes(path: Path) -> bytes:
    """Return a file's content, refusing a file that is missing, too large or empty."""
    if not path.exists() or path.is_dir():
        fault = "is a folder" if path.is_dir() else "does not exist"
        raise UserError(f"{path} {fault}. Give the path of a CSV, xlsx, JSON or Parquet file.")
    check_limit(path, path.stat().st_size, MAX_BYTES, "bytes")
    content = path.read_bytes()
    if not content.strip():
        raise empty_file_error(path)
    return content


def empty_file_error(path: Path) -> UserError:
    return UserError(f"{path} is empty. It needs a header and at least one row.")


def decode(path: Path, content: bytes, encoding: str | None = None) -> str:
    """Return a file's content as text, in UTF-8 unless the user names another encoding."""
    fix = 'Save it as UTF-8 (in Excel: Save As, "CSV UTF-8") or as .xlsx, or name its encoding.'
    encodings = dict(_USUAL_ENCODINGS)
    if any(byte in content for byte in _NOT_IN_CP1252):
        del encodings["cp1252"]
        encodings["latin-1"] = "older files from Unix"
    offers = [
        Offer({"encoding": name}, f"The text is taken as {name}, like {use}.", last_resort=True)
        for name, use in encodings.items()
    ]
    try:
        text = content.decode(str(encoding or "utf-8"))
    except LookupError:
        raise UserError(f"Unknown encoding {encoding!r}. Give one such as cp1252.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        message = f"{path} is not {encoding or 'UTF-8'} text (line {line}). {fix}"
        raise UnclearFile(message, offers) from None
    if "\0" in text:
        raise UnclearFile(f"{path} holds NUL bytes, so it is not plain text. {fix}", offers)
    return text.removeprefix("\ufeff")
