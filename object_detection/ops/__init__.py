"""Internal: functions on tensors, for boxes, anchors, matching and suppression."""
