"""Internal: records, annotation formats, augmentation and batching."""
