from object_detection.protos import argmax_matcher_pb2 as _argmax_matcher_pb2
from object_detection.protos import bipartite_matcher_pb2 as _bipartite_matcher_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Matcher(_message.Message):
    __slots__ = ("argmax_matcher", "bipartite_matcher", "task_aligned_matcher")
    ARGMAX_MATCHER_FIELD_NUMBER: _ClassVar[int]
    BIPARTITE_MATCHER_FIELD_NUMBER: _ClassVar[int]
    TASK_ALIGNED_MATCHER_FIELD_NUMBER: _ClassVar[int]
    argmax_matcher: _argmax_matcher_pb2.ArgMaxMatcher
    bipartite_matcher: _bipartite_matcher_pb2.BipartiteMatcher
    task_aligned_matcher: TaskAlignedMatcher
    def __init__(self, argmax_matcher: _Optional[_Union[_argmax_matcher_pb2.ArgMaxMatcher, _Mapping]] = ..., bipartite_matcher: _Optional[_Union[_bipartite_matcher_pb2.BipartiteMatcher, _Mapping]] = ..., task_aligned_matcher: _Optional[_Union[TaskAlignedMatcher, _Mapping]] = ...) -> None: ...

class TaskAlignedMatcher(_message.Message):
    __slots__ = ("anchors_per_object", "score_power", "iou_power")
    ANCHORS_PER_OBJECT_FIELD_NUMBER: _ClassVar[int]
    SCORE_POWER_FIELD_NUMBER: _ClassVar[int]
    IOU_POWER_FIELD_NUMBER: _ClassVar[int]
    anchors_per_object: int
    score_power: float
    iou_power: float
    def __init__(self, anchors_per_object: _Optional[int] = ..., score_power: _Optional[float] = ..., iou_power: _Optional[float] = ...) -> None: ...
