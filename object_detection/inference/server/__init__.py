"""Answers HTTP requests with a model's detections: `serve`. It needs the extra `[serve]`."""
