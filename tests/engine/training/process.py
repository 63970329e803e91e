"""A training process that a test can kill. `job` is given by the `launch` fixture."""

import json
import os
import pathlib
import runpy
import signal
import sys
import threading

from object_detection import model_lib_v2
from object_detection.cli import main
from object_detection.engine.training import checkpoint_manager, devices, progress

job = globals()["job"]
log = os.open(job["log"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
os.dup2(log, 1)
os.dup2(log, 2)
sys.stderr = sys.stdout = os.fdopen(log, "w", buffering=1)
signal.signal(signal.SIGINT, signal.default_int_handler)


def die():
    os.kill(os.getpid(), job.get("signal", signal.SIGKILL))


def show_or_die(display, step, last_step, show=progress.Display.show):
    show(display, step, last_step)
    if step == job.get("die_at_step"):
        if job.get("delay"):
            threading.Timer(job["delay"], die).start()
        else:
            die()


def publish_or_die(folder, draft, name, publish=checkpoint_manager.CheckpointManager._publish):
    if name == job.get("die_while_saving"):
        os.truncate(f"{draft}.index", 20)
        die()
    publish(folder, draft, name)


progress.Display.show, checkpoint_manager.CheckpointManager._publish = show_or_die, publish_or_die
if "toy" in job:
    toys = runpy.run_path(str(pathlib.Path(__file__).with_name("toys.py")))
    model_lib_v2.MODEL_BUILD_UTIL_MAP["detection_model_fn_base"] = toys[job["toy"]]
if "cluster" in job:
    os.environ["TF_CONFIG"] = json.dumps(job["cluster"])


def train():
    with devices.choose_strategy().scope():
        model_lib_v2.train_loop(job["config"], job["model_dir"], **job.get("options", {}))


sys.exit(main.exit_status(train))
