import os

import hypothesis

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30)
hypothesis.settings.load_profile("seeded")


def pytest_collection_finish():
    """Splits the CPU in two before any test starts TensorFlow's runtime."""
    import sys

    if "tensorflow" in sys.modules:
        from object_detection.testing.devices import use_virtual_cpus

        use_virtual_cpus(2)
