"""Augmentations. Each is a function `(sample, draws, **settings) -> sample`.

A step moves boxes, masks and keypoints with the image, and takes all its randomness from `draws`.
Images stay uint8 until a step needs fractions, so every step accepts uint8 and float32.
"""
