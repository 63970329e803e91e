from object_detection.protos import image_resizer_pb2 as _image_resizer_pb2
from object_detection.protos import post_processing_pb2 as _post_processing_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Yolo(_message.Message):
    __slots__ = ("num_classes", "image_resizer", "feature_extractor", "anchors", "loss", "post_processing", "freeze_batchnorm")
    NUM_CLASSES_FIELD_NUMBER: _ClassVar[int]
    IMAGE_RESIZER_FIELD_NUMBER: _ClassVar[int]
    FEATURE_EXTRACTOR_FIELD_NUMBER: _ClassVar[int]
    ANCHORS_FIELD_NUMBER: _ClassVar[int]
    LOSS_FIELD_NUMBER: _ClassVar[int]
    POST_PROCESSING_FIELD_NUMBER: _ClassVar[int]
    FREEZE_BATCHNORM_FIELD_NUMBER: _ClassVar[int]
    num_classes: int
    image_resizer: _image_resizer_pb2.ImageResizer
    feature_extractor: YoloFeatureExtractor
    anchors: _containers.RepeatedCompositeFieldContainer[YoloAnchors]
    loss: YoloLoss
    post_processing: _post_processing_pb2.PostProcessing
    freeze_batchnorm: bool
    def __init__(self, num_classes: _Optional[int] = ..., image_resizer: _Optional[_Union[_image_resizer_pb2.ImageResizer, _Mapping]] = ..., feature_extractor: _Optional[_Union[YoloFeatureExtractor, _Mapping]] = ..., anchors: _Optional[_Iterable[_Union[YoloAnchors, _Mapping]]] = ..., loss: _Optional[_Union[YoloLoss, _Mapping]] = ..., post_processing: _Optional[_Union[_post_processing_pb2.PostProcessing, _Mapping]] = ..., freeze_batchnorm: bool = ...) -> None: ...

class YoloFeatureExtractor(_message.Message):
    __slots__ = ("type", "depth_multiplier", "batch_norm_decay")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    DEPTH_MULTIPLIER_FIELD_NUMBER: _ClassVar[int]
    BATCH_NORM_DECAY_FIELD_NUMBER: _ClassVar[int]
    type: str
    depth_multiplier: float
    batch_norm_decay: float
    def __init__(self, type: _Optional[str] = ..., depth_multiplier: _Optional[float] = ..., batch_norm_decay: _Optional[float] = ...) -> None: ...

class YoloAnchors(_message.Message):
    __slots__ = ("widths", "heights")
    WIDTHS_FIELD_NUMBER: _ClassVar[int]
    HEIGHTS_FIELD_NUMBER: _ClassVar[int]
    widths: _containers.RepeatedScalarFieldContainer[float]
    heights: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, widths: _Optional[_Iterable[float]] = ..., heights: _Optional[_Iterable[float]] = ...) -> None: ...

class YoloLoss(_message.Message):
    __slots__ = ("ignore_threshold", "label_smoothing", "localization_weight", "objectness_weight", "classification_weight")
    IGNORE_THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    LABEL_SMOOTHING_FIELD_NUMBER: _ClassVar[int]
    LOCALIZATION_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    OBJECTNESS_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    CLASSIFICATION_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    ignore_threshold: float
    label_smoothing: float
    localization_weight: float
    objectness_weight: float
    classification_weight: float
    def __init__(self, ignore_threshold: _Optional[float] = ..., label_smoothing: _Optional[float] = ..., localization_weight: _Optional[float] = ..., objectness_weight: _Optional[float] = ..., classification_weight: _Optional[float] = ...) -> None: ...
