"""YOLOv3 (arXiv:1804.02767)."""
