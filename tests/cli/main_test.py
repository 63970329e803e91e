import json
import subprocess
import sys

import pytest

from object_detection.cli import main, models, output
from object_detection.config import catalogue
from object_detection.core import progress
from object_detection.core.errors import InputError


def test_help_and_models_do_not_import_tensorflow():
    program = """if True:
        import contextlib, runpy, sys
        for sys.argv[1:] in (["--help"], ["models"]):
            with contextlib.suppress(SystemExit):
                runpy.run_module("object_detection", run_name="__main__")
        sys.exit("tensorflow" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(command in done.stdout for command in main.COMMANDS)
    assert "efficientdet_d0_512x512" in done.stdout


def test_models_as_json(capsys):
    assert main.main(["models", "--json"]) == 0
    rows = {row["name"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}
    assert len(rows) == len(catalogue.models())
    mask_rcnn = rows["mask_rcnn_inception_resnet_v2_1024x1024"]
    assert (mask_rcnn["input_size"], mask_rcnn["predicts"]) == ([1024, 1024], ["boxes", "masks"])


def test_models_prints_a_config(capsys):
    assert main.main(["models", "efficientdet_d1"]) == 0
    assert capsys.readouterr().out == catalogue.find("efficientdet_d1").config_text()


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (
            InputError("Bad.", place="a.config", fix="Mend it."),
            2,
            "a.config: Bad.\n  Fix: Mend it.",
        ),
        (PermissionError(13, "Permission denied", "out"), 2, "out: Permission denied."),
        (
            OSError(5, "Input/output error", "a"),
            1,
            "a: Input/output error.\n  Fix: Check the disk, and run the command again.",
        ),
        (OSError(28, "No space left on device"), 1, "TMPDIR names another temporary folder."),
        (KeyboardInterrupt(), 1, "Interrupted."),
    ],
)
def test_a_failure_gives_a_message_and_a_status(monkeypatch, capsys, error, status, message):
    def fail(args):
        raise error

    monkeypatch.setattr(models, "run", fail)
    assert main.main(["models"]) == status
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.endswith(f"{message}\n")


def test_a_misspelled_command_gets_the_nearest(capsys):
    with pytest.raises(SystemExit, match="2"):
        main.main(["modles"])
    assert "Did you mean 'models'?" in capsys.readouterr().err


def test_with_json_stdout_holds_only_strict_json(monkeypatch, capsys):
    def run(args):
        print("a table")
        output.print_json({"mAP": float("nan"), "errors": [InputError("Bad.")]})

    monkeypatch.setattr(models, "run", run)
    main.main(["models", "--json"])
    assert capsys.readouterr() == ('{"mAP": null, "errors": ["Bad."]}\n', "a table\n")


def test_a_table_lines_up_wide_characters_and_keeps_brackets(capsys):
    output.print_table(["Class", "AP"], [["猫", 1], ["[red]", 100]], align="<>")
    assert capsys.readouterr().out == "Class   AP\n猫       1\n[red]  100\n"


def test_progress_in_a_log_is_plain_lines(monkeypatch, capsys):
    clock = iter([0, 1, 20])
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    with output.progress("Reading", total=10) as advance:
        advance()
        advance(3)
    assert capsys.readouterr().err == "Reading: 4 of 10, about 30 s left\n"
