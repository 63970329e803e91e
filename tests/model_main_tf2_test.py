import os
import pathlib
import subprocess
import sys

import pytest

import object_detection
from object_detection.cli import startup

SCRIPT = pathlib.Path(object_detection.__file__).with_name("model_main_tf2.py")

# Stands in for TensorFlow and the library, and prints what the script asks of them.
STAND_INS = """
import contextlib, os, runpy, sys, types

def call(name):
    return lambda **options: print(name, sorted(options.items()))

def choose_strategy(*flags):
    print("strategy", flags, os.environ["TF_ENABLE_ONEDNN_OPTS"])
    return types.SimpleNamespace(scope=contextlib.nullcontext)

module = types.SimpleNamespace
sys.modules["tensorflow"] = module(__version__="2.22.0-rc1")
sys.modules["object_detection.engine.training.devices"] = module(choose_strategy=choose_strategy)
sys.modules["object_detection.model_lib_v2"] = module(
    train_loop=call("train"), eval_continuously=call("evaluate")
)
runpy.run_module("object_detection.model_main_tf2", run_name="__main__")
"""
PATHS = ["--pipeline_config_path", "a.config", "--model_dir=run"]
EXPORT = [
    "--pipeline_config_path={folder}/a.config",
    "--trained_checkpoint_dir={folder}/run",
    "--output_directory={folder}/out",
]
GROWTH = "TF_FORCE_GPU_ALLOW_GROWTH"


def python(*arguments, **variables):
    defaulted = ("TF_ENABLE_ONEDNN_OPTS", GROWTH)
    inherited = {k: v for k, v in os.environ.items() if k not in defaulted}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=inherited | variables, capture_output=True, text=True)


def test_it_trains_with_evaluation_and_tolerates_unknown_flags():
    flags = [
        "--num_eval_steps",
        "5",
        "--alsologtostderr",
        "--norecord_summaries",
        "--num_workers=2",
    ]
    result = python("-c", STAND_INS, *PATHS, *flags, "--num_train_steps=7")
    assert result.returncode == 0, result.stderr
    assert f"strategy (2, False, None) {int(startup.onednn_is_fast())}" in result.stdout
    for option in [("train_steps", 7), ("record_summaries", False), ("evaluate_by_default", True)]:
        assert str(option) in result.stdout
    assert "no effect: --num_eval_steps 5" in result.stderr


@pytest.mark.parametrize("setting", ["0", "1"])
def test_the_users_onednn_setting_wins(setting):
    done = python("-c", STAND_INS, *PATHS, TF_ENABLE_ONEDNN_OPTS=setting)
    assert f"None) {setting}" in done.stdout


@pytest.mark.parametrize(
    ("version", "cpu", "expected"),
    [
        ("2.21.0", "avx2", "1"),
        ("2.22.1", "avx2", "0"),
        ("2.22.0rc1", None, "0"),
        ("2.22.1", "avx2 avx512f avx512bw", "1"),
    ],
)
def test_onednn_is_off_where_it_has_no_fast_convolution(
    version, cpu, expected, monkeypatch, tmp_path
):
    if cpu:
        (tmp_path / "cpuinfo").write_text(f"flags: {cpu}")
    monkeypatch.setattr(startup, "_CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr("importlib.metadata.version", lambda name: version)
    monkeypatch.setattr(os, "environ", {})
    startup.prepare_tensorflow(quiet=False)
    assert os.environ["TF_ENABLE_ONEDNN_OPTS"] == expected
    assert ("TF_CPU_ALLOCATOR_USE_BFC" in os.environ) == (expected == "0")


@pytest.mark.parametrize(
    "arguments",
    [
        ["object_detection", "train", "--model_dir=run", "{folder}/a.config"],
        ["object_detection.model_main_tf2", *PATHS],
        ["object_detection.exporter_main_v2", *EXPORT],
        ["object_detection.export_tflite_graph_tf2", *EXPORT],
    ],
)
def test_gpu_memory_grows_by_default_and_the_users_setting_wins(tmp_path, arguments):
    stand_in = f"import os; print(os.environ.get('{GROWTH}')); raise SystemExit"
    (tmp_path / "tensorflow.py").write_text(stand_in)
    (tmp_path / "a.config").write_text("model { ssd { num_classes: 1 } }")
    command = ["-m", *(argument.format(folder=tmp_path) for argument in arguments)]
    for given, seen in ({}, "true"), ({GROWTH: "false"}, "false"):
        assert python(*command, PYTHONPATH=str(tmp_path), **given).stdout.split() == [seen]


def test_importing_the_library_leaves_gpu_memory_to_the_program(tmp_path):
    stand_in = f"import os; print(os.environ.get('{GROWTH}')); raise SystemExit"
    (tmp_path / "tensorflow.py").write_text(stand_in)
    code = "import object_detection.cli.main, object_detection.model_lib_v2"
    assert python("-c", code, PYTHONPATH=str(tmp_path)).stdout.split() == ["None"]


def test_checkpoint_dir_only_evaluates():
    [line] = python("-c", STAND_INS, *PATHS, "--checkpoint_dir=run").stdout.splitlines()
    assert line.startswith("evaluate")
    assert "('timeout', 3600)" in line and "('wait_interval', 300)" in line


@pytest.mark.parametrize(
    ("flags", "words"), [(PATHS[:2], "--model_dir"), ([*PATHS, "--num_train_steps=x"], "steps=x")]
)
def test_a_missing_or_bad_flag_exits_with_2(flags, words):
    result = python(SCRIPT, *flags)
    assert result.returncode == 2 and words in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("version", ["2.13.1", "2.23.0"])
def test_a_first_line_comes_before_tensorflow_and_an_unsupported_one_gets_one_more(
    tmp_path, version
):
    stand_in = f"import sys; print('imported', file=sys.stderr); __version__ = '{version}'"
    (tmp_path / "tensorflow.py").write_text(stand_in)
    result = python(SCRIPT, *PATHS, PYTHONPATH=str(tmp_path))
    assert result.returncode == 2
    assert result.stderr.splitlines() == [
        "Loading TensorFlow.",
        "imported",
        f"Error: TensorFlow {version} is not supported: install one from 2.20 to 2.22.",
    ]


def test_loading_tensorflow_leaves_the_collector_on_and_its_modules_out_of_it(tmp_path):
    (tmp_path / "tensorflow.py").write_text("__version__ = '2.20.0'")
    code = """if True:
        import gc, sys
        from object_detection.cli import startup
        sys.path.insert(0, sys.argv[1])
        startup.load_tensorflow()
        searched = any(x is sys.modules["tensorflow"] for x in gc.get_objects())
        print(gc.isenabled(), searched)"""
    assert python("-c", code, tmp_path).stdout.split() == ["True", "False"]
