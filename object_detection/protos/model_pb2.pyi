from object_detection.protos import center_net_pb2 as _center_net_pb2
from object_detection.protos import detr_pb2 as _detr_pb2
from object_detection.protos import faster_rcnn_pb2 as _faster_rcnn_pb2
from object_detection.protos import ssd_pb2 as _ssd_pb2
from object_detection.protos import yolo_pb2 as _yolo_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DetectionModel(_message.Message):
    __slots__ = ("faster_rcnn", "ssd", "experimental_model", "center_net", "yolo", "detr", "tiling", "pixel_range")
    FASTER_RCNN_FIELD_NUMBER: _ClassVar[int]
    SSD_FIELD_NUMBER: _ClassVar[int]
    EXPERIMENTAL_MODEL_FIELD_NUMBER: _ClassVar[int]
    CENTER_NET_FIELD_NUMBER: _ClassVar[int]
    YOLO_FIELD_NUMBER: _ClassVar[int]
    DETR_FIELD_NUMBER: _ClassVar[int]
    TILING_FIELD_NUMBER: _ClassVar[int]
    PIXEL_RANGE_FIELD_NUMBER: _ClassVar[int]
    faster_rcnn: _faster_rcnn_pb2.FasterRcnn
    ssd: _ssd_pb2.Ssd
    experimental_model: ExperimentalModel
    center_net: _center_net_pb2.CenterNet
    yolo: _yolo_pb2.Yolo
    detr: _detr_pb2.Detr
    tiling: Tiling
    pixel_range: PixelRange
    def __init__(self, faster_rcnn: _Optional[_Union[_faster_rcnn_pb2.FasterRcnn, _Mapping]] = ..., ssd: _Optional[_Union[_ssd_pb2.Ssd, _Mapping]] = ..., experimental_model: _Optional[_Union[ExperimentalModel, _Mapping]] = ..., center_net: _Optional[_Union[_center_net_pb2.CenterNet, _Mapping]] = ..., yolo: _Optional[_Union[_yolo_pb2.Yolo, _Mapping]] = ..., detr: _Optional[_Union[_detr_pb2.Detr, _Mapping]] = ..., tiling: _Optional[_Union[Tiling, _Mapping]] = ..., pixel_range: _Optional[_Union[PixelRange, _Mapping]] = ...) -> None: ...

class PixelRange(_message.Message):
    __slots__ = ("black", "white")
    BLACK_FIELD_NUMBER: _ClassVar[int]
    WHITE_FIELD_NUMBER: _ClassVar[int]
    black: float
    white: float
    def __init__(self, black: _Optional[float] = ..., white: _Optional[float] = ...) -> None: ...

class Tiling(_message.Message):
    __slots__ = ("height", "width", "overlap", "background_fraction", "batch_size")
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    OVERLAP_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FRACTION_FIELD_NUMBER: _ClassVar[int]
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    height: int
    width: int
    overlap: int
    background_fraction: float
    batch_size: int
    def __init__(self, height: _Optional[int] = ..., width: _Optional[int] = ..., overlap: _Optional[int] = ..., background_fraction: _Optional[float] = ..., batch_size: _Optional[int] = ...) -> None: ...

class ExperimentalModel(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...
