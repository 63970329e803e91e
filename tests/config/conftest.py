import pytest

from object_detection.config import catalogue


@pytest.fixture
def ssd():
    """A valid SSD pipeline: batch 16, 25000 steps, momentum with a cosine schedule."""
    return catalogue.find("ssd_mobilenet_v2_fpnlite").config()
