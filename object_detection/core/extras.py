"""Imports the packages that only some features need."""

from __future__ import annotations

import importlib
from types import ModuleType

from object_detection.core.errors import InputError


def require(module: str, feature: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"{feature} needs the package {error.name}, which is not installed.",
            fix=f'Install this library with its extra: pip install ".[{extra}]".',
        ) from None
    except ImportError as error:
        raise InputError(
            f"{feature} needs the package {module}, which cannot be imported: {error}.",
            fix="Install what it lacks. libGL, which OpenCV wants, is in Debian's package libgl1.",
        ) from None
