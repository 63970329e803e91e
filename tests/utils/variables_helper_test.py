import pytest

from object_detection.utils.variables_helper import ensure_checkpoint_supported


def test_a_run_may_not_save_over_its_fine_tune_checkpoint(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ensure_checkpoint_supported("run/pretrained/ckpt-0", "detection", "run")
    with pytest.raises(RuntimeError, match="another model_dir"):
        ensure_checkpoint_supported("run/ckpt-0", "detection", f"{tmp_path}/run/")
