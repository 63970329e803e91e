import types

import pytest
import tensorflow as tf

from object_detection.checkpoints import finding
from object_detection.core import files
from object_detection.core.errors import InputOSError
from object_detection.data.records import tfrecord
from object_detection.engine.run_folder import RunFolder


def test_urls_go_through_tensorflow():
    files.write_text("ram://urls_test/a.config", "héllo wörld")
    assert tf.io.gfile.exists("ram://urls_test/a.config")
    assert files.read_text("ram://urls_test/a.config") == "héllo wörld"
    assert files.glob("ram://urls_test/*.config") == ["ram://urls_test/a.config"]
    with pytest.raises(FileNotFoundError, match=r"ram://urls_test/b\.config"):
        files.read_bytes("ram://urls_test/b.config")


@pytest.mark.parametrize(
    ("scheme", "advice"),
    [
        ("s3", "aws s3 sync"),
        ("gs", "gcs-filesystem"),
        ("https", "Download the file"),
        ("ftp", "Copy the files"),
    ],
)
def test_a_missing_file_system_is_named_with_what_to_do(scheme, advice, monkeypatch):
    # In place of the real module, so that nothing can connect whatever this TensorFlow has.
    monkeypatch.setattr(tf.io, "gfile", types.SimpleNamespace(get_registered_schemes=list))
    uses = [files.exists, files.glob, files.read_bytes, lambda url: files.write_text(url, "")]
    for use in [*uses, tfrecord.size, finding.resolve, finding.in_folder, RunFolder]:
        with pytest.raises(InputOSError, match=f"no file system for {scheme}://") as raised:
            use(f"{scheme}://bucket/a")
        assert advice in raised.value.fix and raised.value.place == f"{scheme}://bucket/a"


def test_tensorflow_is_asked_which_file_systems_it_has():
    files.require_file_system("ram://a")
    with pytest.raises(InputOSError, match="no file system for unheard-of://"):
        files.require_file_system("unheard-of://a")
