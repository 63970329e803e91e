"""Reads the JSON of an annotation file, within the limits."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.data.annotations import limits, values


def load(path: str, object_hook: Callable[[dict[str, object]], object] | None = None) -> Any:
    text = files.read_text(path, limits.MAX_TABLE_BYTES)
    try:
        document = json.loads(text, object_hook=object_hook)
    except json.JSONDecodeError as error:
        cut = not text[error.pos : error.pos + 80].strip()
        raise InputError(
            f"The JSON is broken: {'it ends too early' if cut else error.msg.lower()}.",
            place=f"{path}:{error.lineno}:{error.colno}",
            fix="Export it again, or correct it. JSON has no comments, no comma after a last item, "
            "and doubles each backslash.",
        ) from None
    except RecursionError:
        raise values.too_deep(path) from None
    except InputError:
        raise
    except ValueError:
        raise InputError("A number has too many digits.", place=path, fix="Correct it.") from None
    values.check_nesting(document, values.containers_in, path)
    return document
