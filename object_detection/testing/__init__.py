"""A test harness for detection models, ours and yours."""
