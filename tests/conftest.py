import os
import sys

import hypothesis
import pytest

from object_detection.core.log import logger

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
hypothesis.settings.load_profile("seeded")


def pytest_collection_finish():
    """Splits the CPU in two before any test starts TensorFlow's runtime."""
    if "tensorflow" in sys.modules:
        from object_detection.testing.devices import use_virtual_cpus

        use_virtual_cpus(2)


@pytest.fixture
def caplog(caplog):
    """Also captures the package's logger, which does not propagate."""
    logger.addHandler(caplog.handler)
    yield caplog
    logger.removeHandler(caplog.handler)
