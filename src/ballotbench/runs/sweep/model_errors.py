"""Turning what a model's code raises into one message that points at the user's line."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ballotbench.core.errors import UserError
from ballotbench.features.user_code import is_installed


@contextmanager
def explaining_model_errors(model: str) -> Iterator[None]:
    """Replace any unexpected error in the block with a message that names the model and the line.

    With `BALLOTBENCH_TRACEBACK` set, the error is left as it is.
    """
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if os.environ.get("BALLOTBENCH_TRACEBACK"):
            raise
        first_line = (str(error).splitlines() or [""])[0].rstrip(".")
        message = f"The model {model} raised {type(error).__name__}: {first_line}"
        frame = _last_frame_in_user_code(error)
        if frame is not None:
            message += f" ({Path(frame.filename).name}, line {frame.lineno})"
        message += ". "
        if type(error) is KeyError:
            message += "X has only the columns of the model's `features`. "
        raise UserError(message + "Set BALLOTBENCH_TRACEBACK=1 for the traceback.") from None


def _last_frame_in_user_code(error: Exception) -> traceback.FrameSummary | None:
    """Return the deepest step of an error's traceback that is in a user's file, if any is."""
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        has_no_file = frame.filename.startswith("<")  # Such as "<frozen importlib._bootstrap>".
        if not (has_no_file or is_installed(frame.filename)):
            return frame
    return None
