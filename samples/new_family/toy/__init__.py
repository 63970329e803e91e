"""A detector with one box in each cell. This folder goes into object_detection/detectors/."""
