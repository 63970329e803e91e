"""Trainable values in each architecture of the catalogue. Written by samples/update_configs.py."""

PARAMETER_COUNTS = {
    "ssd_mobilenet_v1": 6_819_839,
    "ssd_mobilenet_v1_fpn": 12_080_762,
    "ssd_mobilenet_v2": 6_066_431,
    "ssd_mobilenet_v2_fpn": 10_999_354,
    "ssd_mobilenet_v2_fpnlite": 2_626_746,
    "ssd_mobilenet_v2_pets_keras": 10_683_242,
    "ssd_resnet50_v1_fpn": 32_840_570,
    "ssd_resnet101_v1_fpn": 51_832_698,
    "ssd_resnet152_v1_fpn": 67_476_346,
    "efficientdet_d0": 5_573_227,
    "efficientdet_d1": 8_319_058,
    "efficientdet_d2": 10_004_471,
    "efficientdet_d3": 14_162_192,
    "efficientdet_d4": 23_323_075,
    "efficientdet_d5": 36_754_987,
    "efficientdet_d6": 55_508_494,
    "efficientdet_d7": 55_508_494,
}
