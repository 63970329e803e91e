"""Single-shot detectors: SSD, RetinaNet and EfficientDet."""
