"""CenterNet (arXiv:1904.07850): objects as peaks in heatmaps, with boxes, keypoints and masks."""
