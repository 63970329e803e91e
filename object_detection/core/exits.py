"""How a command or a script ends: with a status, and a message in place of a traceback."""

from __future__ import annotations

import errno
import os
import sys
import tempfile
from collections.abc import Callable

from object_detection.core.errors import InputError, RunError, system_failure

FAILURE = 1
BAD_INPUT = 2

_BAD_PATH_ERRORS = (
    FileExistsError,
    FileNotFoundError,
    IsADirectoryError,
    NotADirectoryError,
    PermissionError,
)
_NO_ROOM = [os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


def exit_status(job: Callable[[], int | None]) -> int:
    """Runs `job`, and prints the faults that are to be expected."""
    try:
        status = job() or 0
        sys.stdout.flush()
        return status
    except InputError as error:
        return _fail(f"Error: {error}", BAD_INPUT)
    except RunError as error:
        return _fail(f"Error: {error}", FAILURE)
    except _BAD_PATH_ERRORS as error:
        problem = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        return _fail(f"Error: {problem}", BAD_INPUT)
    except KeyboardInterrupt:
        return _fail("Interrupted.", FAILURE)
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except Exception as error:
        if not (reason := system_failure(error)):
            raise
        place = getattr(error, "filename", None)
        fix = "Check the disk, and run the command again."
        if reason in _NO_ROOM:
            fix = (
                f"Make room in the temporary folder, {tempfile.tempdir or 'TMPDIR'}, and where the"
                " output goes. TMPDIR names another temporary folder."
            )
        return _fail(f"Error: {f'{place}: ' if place else ''}{reason}.\n  Fix: {fix}", FAILURE)


def _fail(message: str, status: int) -> int:
    print(message, file=sys.stderr)
    return status
