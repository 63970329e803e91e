import pytest
import tensorflow as tf

from object_detection.config import files


def test_urls_go_through_tensorflow():
    files.write_text("ram://urls_test/a.config", "héllo wörld")
    assert tf.io.gfile.exists("ram://urls_test/a.config")
    assert files.read_text("ram://urls_test/a.config") == "héllo wörld"
    assert files.glob("ram://urls_test/*.config") == ["ram://urls_test/a.config"]
    with pytest.raises(FileNotFoundError, match=r"ram://urls_test/b\.config"):
        files.read_bytes("ram://urls_test/b.config")
