#!/usr/bin/env bash
# Installs MediaPipe by itself, and fails unless it finds a run's detections with each TFLite file.
# Run it in the project's environment. MediaPipe needs Debian's libegl1 and libgles2.
#
# .ci/mediapipe.sh RUN FILE.tflite...
set -euo pipefail

environment=$(mktemp -d)
trap 'rm -rf "$environment"' EXIT
python -m venv "$environment"
"$environment/bin/pip" install --quiet --no-compile mediapipe
python "$(dirname "$0")/mediapipe_agrees.py" "$environment/bin/python" "$@"
