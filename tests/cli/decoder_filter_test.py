import io
import subprocess
import sys

from PIL import Image

from object_detection.cli import decoder_filter

# OpenCV holds the same libjpeg as TensorFlow, and loads far sooner.
PROGRAM = """
import os, sys, cv2
from object_detection.cli import startup
startup.prepare_tensorflow(quiet=True)
for _ in range(20):
    assert cv2.imread(sys.argv[1]) is not None
    print("Our own line", file=sys.stderr)
os.write(2, b"Last words\\n")
os._exit(3)
"""


def test_a_phone_jpegs_odd_scan_header_is_shown_once_and_nothing_else_is_lost(tmp_path):
    stream = io.BytesIO()
    Image.linear_gradient("L").convert("RGB").save(stream, "JPEG")
    content = bytearray(stream.getvalue())
    scan = content.index(b"\xff\xda")
    content[scan + int.from_bytes(content[scan + 2 : scan + 4], "big")] = 0
    (tmp_path / "phone.jpg").write_bytes(content)

    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, tmp_path / "phone.jpg"], capture_output=True, text=True
    )

    counts = [done.stderr.count(words) for words in ("Invalid SOS", "Our own line", "Last words")]
    assert (done.returncode, counts) == (3, [1, 20, 1]), done.stderr


def test_complaints_that_differ_in_their_numbers_are_one():
    lines = [b"Corrupt JPEG data: %d extraneous bytes before marker 0xd9\n" % n for n in (2, 57)]
    lines += [b"[h264 @ 0x55d%d] error while decoding MB 3 %d\n" % (n, n) for n in (1, 2)]
    lines += [b"Corrupt JPEG data: bad Huffman code\n", b"other\n", b"other\n"]
    kept = list(decoder_filter.without_repeats(lines))
    assert len(kept) == 5 and b"2 extraneous" in kept[0] and kept[3:] == lines[-2:]


def test_log_lines_are_hidden_up_to_the_level_that_is_set():
    lines = [b"%c0000 00:00:17.5 12 port.cc:153] Words.\n" % letter for letter in b"IWEF"]
    lines.append(b"INFO: A line of the user's own.\n")
    for level, hidden in (("", 0), ("0", 0), ("1", 1), ("3", 3), ("9", 3)):
        assert list(decoder_filter.without_log_lines(lines, level)) == lines[hidden:]
