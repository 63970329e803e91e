"""Shows each complaint of a native image or video decoder once.

libjpeg and its like write straight to the process's stderr, for each image in each epoch, and have
no switch. So a small process filters that stream. Unlike a thread, it still passes on the last
words of a crash. It runs this file, which therefore imports the standard library only.

It also holds TensorFlow to `TF_CPP_MIN_LOG_LEVEL`, which its first log lines and LiteRT's ignore.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator

_STDERR = 2
# The warnings of libjpeg's jerror.h, then those of libpng, libtiff and FFmpeg.
_COMPLAINT = re.compile(
    rb"Invalid SOS parameters|Corrupt JPEG data|Premature end of JPEG|Inconsistent progression"
    rb"|Unknown Adobe color transform|Warning: unknown JFIF revision"
    rb"|(libpng|PNG) warning|TIFF\w+: |\[[\w,]+ @ (0x)?[0-9a-fA-F]+\] "
)
_NUMBER = re.compile(rb"(0x)?[0-9a-fA-F]*\d[0-9a-fA-F]*")

# What TensorFlow's log levels 1, 2 and 3 each hide. A fatal error is always shown.
_LOG_LINES = (
    rb"I0000 00:00:|WARNING: All log messages before absl|INFO: Created TensorFlow Lite ",
    rb"W0000 00:00:",
    rb"E0000 00:00:",
)


def start() -> None:
    """Lasts until the process ends. Python's own output keeps going straight to the terminal."""
    own = sys.__stderr__
    if own is None or sys.stderr is not own:  # It is started, or the process is someone else's.
        return
    own.flush()
    helper = subprocess.Popen(
        [sys.executable, "-I", "-S", __file__],
        stdin=subprocess.PIPE,
        stdout=_STDERR,
        start_new_session=True,  # Ctrl-C is for the command, which may have more to say.
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert helper.stdin
    direct = os.dup(_STDERR)
    sys.stderr = os.fdopen(direct, "w", 1, own.encoding, own.errors, closefd=False)
    os.dup2(helper.stdin.fileno(), _STDERR)
    helper.stdin.close()

    @atexit.register
    def drain() -> None:
        os.dup2(direct, _STDERR)
        with contextlib.suppress(subprocess.TimeoutExpired):  # A child may still hold the pipe.
            helper.wait(1)


def without_repeats(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Complaints that differ only in their numbers are the same one."""
    seen = set()
    for line in lines:
        if not _COMPLAINT.match(line):
            yield line
        elif (kind := _NUMBER.sub(b"", line)) not in seen:
            seen.add(kind)
            yield b'A decoder says "%s". Repeats are not shown.\n' % line.strip()


def without_log_lines(lines: Iterable[bytes], level: str) -> Iterator[bytes]:
    hidden = _LOG_LINES[: int(level) if level.isdecimal() else 0]
    return (line for line in lines if not any(re.match(start, line) for start in hidden))


if __name__ == "__main__":
    import signal

    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Schedulers signal every process of a job.
    with contextlib.suppress(OSError):
        level = os.environ.get("TF_CPP_MIN_LOG_LEVEL", "")
        for kept in without_repeats(without_log_lines(sys.stdin.buffer, level)):
            os.write(sys.stdout.fileno(), kept)
