"""Regenerates object_detection/protos/*_pb2.py and .pyi from the .proto files beside this script.

Run it in an environment of its own, as the compiler holds protobuf at version 5:

    python -m venv .protoc && .protoc/bin/pip install grpcio-tools==1.68.1
    .protoc/bin/python protos/generate.py
"""

from __future__ import annotations

import importlib.metadata
import sys
from pathlib import Path

# Generated modules refuse a protobuf older than their compiler's. This one's is 5.28, the oldest
# that TensorFlow 2.20 allows.
COMPILER_VERSION = "1.68.1"
SOURCES = Path(__file__).resolve().parent
IMPORT_PREFIX = "object_detection/protos"


def compile_sources(*output_flags: str) -> None:
    """Runs the installed protoc over every source file."""
    from grpc_tools import protoc

    names = sorted(f"{IMPORT_PREFIX}/{source.name}" for source in SOURCES.glob("*.proto"))
    if protoc.main(["protoc", f"-I{IMPORT_PREFIX}={SOURCES}", *output_flags, *names]):
        sys.exit("The .proto files do not compile.")


def main() -> None:
    try:
        installed = importlib.metadata.version("grpcio-tools")
    except importlib.metadata.PackageNotFoundError:
        installed = "none"
    if installed != COMPILER_VERSION:
        sys.exit(f"This needs grpcio-tools {COMPILER_VERSION}; found {installed}.\n\n{__doc__}")
    compile_sources(f"--python_out={SOURCES.parent}", f"--pyi_out={SOURCES.parent}")


if __name__ == "__main__":
    main()
