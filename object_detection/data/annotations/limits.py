"""The largest input that is read. All are far above real use; docs/limits.md lists them."""

from object_detection.config import limits

MAX_TABLE_BYTES = 2 * 2**30  # One COCO or CSV file. COCO's own training set takes 450 MB.
MAX_LIST_BYTES = 256 * 2**20
MAX_SIDECAR_BYTES = 32 * 2**20  # The XML or YOLO file of one image.
MAX_DESCRIPTION_BYTES = 2**20
MAX_YAML_VALUES = 30_000  # PyYAML takes seconds for these.
MAX_NESTING = 100
MAX_PIXELS = 170_000_000
MAX_FRACTION = 1.5  # A larger coordinate is in pixels.
MAX_OVERSHOOT = 0.1  # A record's coordinate that is further outside 0..1 is in pixels.
MAX_OBJECTS = 50_000
MAX_KEYPOINTS = limits.MAX_KEYPOINTS
MAX_NAME_LENGTH = 200
MAX_PATH_LENGTH = 4096
MAX_NAMESAKES = 100  # Images of one name that no folder name tells apart.
MAX_LINKS = 100  # Ways that lead to one folder.
MAX_OUTLINE = 5_000_000  # Pixels around one object. Drawing takes about 100 bytes for each.
# Protocol buffers end at 2 GB, and a mask takes at least a thousandth of its pixels.
MAX_MASK_PIXELS_PER_IMAGE = 100_000_000_000
