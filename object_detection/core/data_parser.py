"""The base class of the parsers in `metrics.tf_example_parser`."""

from __future__ import annotations

import abc
from typing import Any

__all__ = ["DataToNumpyParser"]


class DataToNumpyParser(abc.ABC):
    @abc.abstractmethod
    def parse(self, input_data: Any) -> Any:
        """A NumPy array or a dict of them, or None if `input_data` lacks what is needed."""
