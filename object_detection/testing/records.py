"""Small seeded records to test with."""

from object_detection.data.records.drawn_records import DrawnData, write_drawn_records

__all__ = ["DrawnData", "write_drawn_records"]
