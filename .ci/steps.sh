# shellcheck shell=bash
# The steps of .ci/run. They run in the checkout, and write to the folder $scratch.
: "${scratch:?}"

# No check reaches the TF2 Model Zoo, or a user's copies of it. Nothing can listen on port 0.
export OBJECT_DETECTION_ZOO_URL=http://127.0.0.1:0 OBJECT_DETECTION_CACHE=$scratch/cache
export no_proxy="127.0.0.1${no_proxy:+,$no_proxy}"

use() {
  # shellcheck source=/dev/null
  source "$scratch/$1/bin/activate"
}

create() {
  python3 -m venv "$scratch/$1"
  use "$1"
}

# Once for both environments: two builds at a time would share the folder build/.
build_wheel() {
  python3 -m pip wheel --quiet --no-deps --wheel-dir "$scratch" .
}

install_with() {
  local wheels=("$scratch"/*.whl)
  pip install --quiet "${wheels[0]}${1:+[$1]}"
}

expect_tensorflow() {
  python - "$1" <<'END'
import importlib.metadata, sys
from object_detection.cli import startup

found, expected = importlib.metadata.version("tensorflow"), getattr(startup, sys.argv[1])
print("TensorFlow", found)
assert found.startswith("{}.{}.".format(*expected)), f"expected {expected}"
END
}

install_newest() {
  create newest
  install_with dev
  pip install --quiet --no-deps trackers  # Its OpenCV would overwrite that of the tests.
  expect_tensorflow NEWEST_TENSORFLOW
}

# TensorFlow is there first, and must stay. So is the newest setuptools, as from Python 3.12 on.
install_oldest() {
  create oldest
  pip install --quiet --upgrade pip setuptools
  pip install --quiet "tensorflow==2.20.*" hypothesis pytest
  install_with onnx
  expect_tensorflow OLDEST_TENSORFLOW
  install_with garden
  pip check
}

lint() {
  ruff check .
  ruff format --check .
  mypy
  lint-imports
}

# A broken link or anchor fails it.
manual() {
  mkdocs build --site-dir "$scratch/site"
}

demo() {
  object-detection demo --out "$VIRTUAL_ENV/demo" --json | python -c '
import json, sys
score = json.load(sys.stdin)["DetectionBoxes_Precision/mAP@.50IOU"]
print(f"mAP@.50 {score:.3f}")
sys.exit(score < 0.8)'
}

# `export` fails unless the file detects what the checkpoint does.
exports() {
  for format in saved_model tflite tflite_int8 onnx; do
    object-detection export "$VIRTUAL_ENV/demo/run" --out "$VIRTUAL_ENV/$format" --format "$format"
  done
}

# Installs Debian's packages as root. Anyone else is told which are missing.
has_packages() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  if [ "$(id -u)" != 0 ]; then
    echo "SKIPPED: this step needs the packages $*."
    return 1
  fi
  flock "$scratch/apt.lock" sh -c "apt-get update -qq && apt-get install -qq -y $*" >/dev/null || exit
}

# After `exports`.
mediapipe() {
  has_packages libegl1 libgles2 || return 0
  if ! unshare --user --map-root-user --net true; then
    echo "SKIPPED: MediaPipe is only run without a network, and this system cannot arrange that."
    return
  fi
  .ci/mediapipe.sh "$VIRTUAL_ENV"/{demo/run,tflite/model.tflite,tflite_int8/model_int8.tflite}
}

pages() {
  has_packages chromium || return 0
  python .ci/pages_detect.py "$VIRTUAL_ENV/demo/run"
  python .ci/video_plays.py
}

serve_tensorboard() {
  python .ci/tensorboard_serves.py "$VIRTUAL_ENV/demo/run"
}

# These tests would skip without Model Garden, so it must import.
garden() {
  python -c "import official.vision"
  python -m pytest --quiet tests/nn/garden_test.py tests/nn/backbones_test.py -k garden
}

# What each private name does, that we use no other, and this release's list of GPU kernels.
private_names() {
  python -m pytest --quiet tests/core/tf_internals_test.py tests/core/private_names_test.py \
    tests/engine/training/gpu_kernels_test.py
}
