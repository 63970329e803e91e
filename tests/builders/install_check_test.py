from object_detection.builders.model_builder_tf2_test import ModelBuilderTest

__all__ = ["ModelBuilderTest"]  # pytest collects and runs it from here.
