"""The driver, the bus and the installed packages are stand-ins: the tests need no GPU."""

import os
import sys
import types

import pytest
import tensorflow as tf

from object_detection.engine import hardware

T4 = "Tesla T4, 550.54.15"
NO_DRIVER = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
REQUIRED = ["numpy>=1.26", 'nvidia-cudnn-cu12<10.0,>=9.3; extra == "and-cuda"']


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """A machine on which TensorFlow finds no GPU."""
    if sys.platform == "win32":
        pytest.skip("The stand-in for nvidia-smi is a shell script.")

    def make(smi=T4, bus=(), visible=None, cuda=True, libraries=False, platform="linux"):
        monkeypatch.setenv("PATH", str(tmp_path))
        if smi is not None:
            (tmp_path / "nvidia-smi").write_text(f'#!/bin/sh\necho "{smi}"\n')
            (tmp_path / "nvidia-smi").chmod(0o755)
        for slot, (vendor, kind) in enumerate(bus):
            (tmp_path / str(slot)).mkdir()
            (tmp_path / str(slot) / "vendor").write_text(f"{vendor}\n")
            (tmp_path / str(slot) / "class").write_text(f"{kind}\n")
        monkeypatch.setattr(hardware, "_PCI_DEVICES", tmp_path)
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        if visible is not None:
            monkeypatch.setitem(os.environ, "CUDA_VISIBLE_DEVICES", visible)
        monkeypatch.setattr(hardware, "sys", types.SimpleNamespace(platform=platform))
        monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [])
        monkeypatch.setattr(tf.test, "is_built_with_cuda", lambda: cuda)
        installed = {"tensorflow": "2.20.0", "nvidia-cudnn-cu12": libraries and "9.3"}
        monkeypatch.setattr(hardware, "version_of", installed.get)
        monkeypatch.setattr("importlib.metadata.requires", lambda name: REQUIRED)

    return make


CARD, ITS_AUDIO, OTHER_CARD = ("0x10de", "0x030200"), ("0x10de", "0x040300"), ("0x8086", "0x030000")
INSTALL = f'pip install "tensorflow[and-cuda]=={tf.__version__}"'


@pytest.mark.parametrize(
    ("facts", "problem", "fix"),
    [
        ({}, "Tesla T4: CUDA's libraries are not installed (nvidia-cudnn-cu12", INSTALL),
        ({"visible": "GPU-8932f937"}, "libraries are not installed", INSTALL),
        ({"visible": "1", "smi": f"{T4}\n{T4}"}, "libraries are not installed", INSTALL),
        ({"visible": "1"}, "there is no GPU 1", "from 0"),
        ({"libraries": True}, "does not load", "doctor --verbose"),
        ({"cuda": False}, "has no CUDA", "pip uninstall tensorflow-cpu"),
        ({"smi": "Tesla K80, 470.256.02"}, "driver 470 is too old", "525 or newer"),
        ({"smi": None, "bus": [OTHER_CARD, CARD]}, "nvidia-smi is not installed", "--gpus all"),
        ({"smi": NO_DRIVER, "bus": [CARD]}, NO_DRIVER, "restart"),
        ({"platform": "win32", "cuda": False}, "Windows", "WSL 2"),
    ],
)
def test_an_unused_gpu_gets_its_cause_and_fix(machine, facts, problem, fix):
    machine(**facts)
    obstacle = hardware.unused_gpu()
    assert problem in obstacle.problem and fix in obstacle.fix and obstacle.is_fault


@pytest.mark.parametrize("visible", ["", "-1"])
def test_hiding_the_gpus_is_named_but_is_no_fault(machine, visible):
    machine(visible=visible)
    obstacle = hardware.unused_gpu()
    assert "hides every GPU" in obstacle.problem and not obstacle.is_fault


@pytest.mark.parametrize("smi", [None, NO_DRIVER])
def test_a_machine_without_a_card_hears_nothing(machine, smi):
    machine(smi=smi, bus=[OTHER_CARD, ITS_AUDIO])
    assert hardware.unused_gpu() is None


def test_a_gpu_that_tensorflow_finds_is_no_obstacle(machine, monkeypatch):
    machine()
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: ["GPU:0"])
    assert hardware.unused_gpu() is None


def test_tensorflow_tells_each_devices_memory():
    # It gives every CPU a nominal 256 MiB.
    assert hardware.device_memory("CPU") == [256 << 20] * 2
