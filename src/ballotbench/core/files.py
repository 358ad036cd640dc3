"""Writing files whole."""

import os
from collections.abc import Mapping
from pathlib import Path


def write_whole(path: Path, contents: bytes) -> None:
    """Write the whole file or, on a failure such as a full disk, leave what was there."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".ballotbench-{os.getpid()}.part")
    try:
        draft.write_bytes(contents)
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        cause = error.strerror
        if isinstance(error, PermissionError) and error.filename2:
            # The draft was written, but Windows does not replace a file that is open.
            cause = f"{cause}. If the file is open in another program, such as Excel, close it"
        raise OSError(error.errno, cause, str(path)) from None


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write each file whole, under its name in the folder."""
    for name, contents in files.items():
        write_whole(folder / name, contents)
