"""From a folder of data to a pipeline config that suits it and this machine."""

from object_detection.engine.autoconfig.project import for_run, init

__all__ = ["for_run", "init"]
