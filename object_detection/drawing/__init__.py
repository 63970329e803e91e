"""Internal: pictures of detections."""
