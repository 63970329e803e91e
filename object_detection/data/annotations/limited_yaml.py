"""YAML as text, lists and maps, in time and memory that the file's size bounds."""

from __future__ import annotations

from collections.abc import Hashable

import yaml

from object_detection.core.errors import InputError
from object_detection.data.annotations import limits, values
from object_detection.data.annotations.tally import Remark, Tally

_REPEATED = Remark("YAML keys that are given again, so that their earlier value was not used")


def load(text: str, path: str, tally: Tally) -> object:
    """No value is converted, so `no` and `007` stay class names."""
    try:
        return _Loader(text, path, tally).get_single_data()
    except yaml.YAMLError as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        place = f"{path}:{mark.line + 1}" if mark else path
    except (ValueError, OverflowError) as error:  # PyYAML lets `chr` fail on an escape.
        if isinstance(error, InputError):
            raise
        cause, place = "an escape names no letter", path
    fix = "Correct it. YAML is indented with spaces, never with tabs."
    raise InputError(f"The YAML is broken: {cause}.", place=place, fix=fix)


class _Loader(yaml.BaseLoader):
    def __init__(self, text: str, path: str, tally: Tally) -> None:
        super().__init__(text)
        self._path, self._tally = path, tally
        self._depth = self._count = 0
        self._size = 0  # Each alias counts as what it stands for.
        self._anchor_sizes: dict[str | None, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event, before = self.peek_event(), self._size
        is_alias = isinstance(event, yaml.AliasEvent)
        own = max(1, len(getattr(event, "value", "")))
        self._size += self._anchor_sizes.get(event.anchor, 1) if is_alias else own
        if self._size > limits.MAX_DESCRIPTION_BYTES:
            raise InputError(
                "With its aliases written out, the file is larger than the limit of "
                f"{limits.MAX_DESCRIPTION_BYTES / 2**20:g} MB.",
                place=f"{self._path}:{event.start_mark.line + 1}",
                fix="Remove the aliases, which start with `*`.",
            )
        self._count += 1
        if self._count > limits.MAX_YAML_VALUES:
            problem = f"The file has more than {limits.MAX_YAML_VALUES:,} values, the limit."
            raise InputError(problem, place=self._path, fix="Put the class names in classes.txt.")
        self._depth += 1
        if self._depth > limits.MAX_NESTING:
            raise values.too_deep(self._path)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if not is_alias:
            self._anchor_sizes[event.anchor] = self._size - before
        return node

    def construct_mapping(
        self, node: yaml.MappingNode, deep: bool = False
    ) -> dict[Hashable, object]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    line = key.start_mark.line + 1
                    self._tally.add(_REPEATED, f"{values.shown(key.value)} in {self._path}:{line}")
                seen.add(key.value)
        return super().construct_mapping(node, deep)
