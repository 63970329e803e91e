#!/usr/bin/env bash
# Converts SavedModels with TensorFlow.js, runs them in Node, and compares the detections.
# Run it in an environment with the extra [dev]. The converter gets one of its own, as it needs an
# older TensorFlow.
set -euo pipefail
cd "$(dirname "$0")/.."

TENSORFLOWJS_FOLDER=$(mktemp -d)
trap 'rm -rf "$TENSORFLOWJS_FOLDER"' EXIT
export TENSORFLOWJS_FOLDER

python -m venv "$TENSORFLOWJS_FOLDER"
# With a newer ydf or setuptools, the converter fails as it starts.
"$TENSORFLOWJS_FOLDER/bin/pip" install --quiet --no-compile \
  tensorflowjs==4.22.0 ydf==0.11.0 "setuptools<80"
npm install --silent --prefix "$TENSORFLOWJS_FOLDER" @tensorflow/tfjs@4.22.0
python -m pytest --quiet tests/exporting/converters_test.py -k tensorflowjs
