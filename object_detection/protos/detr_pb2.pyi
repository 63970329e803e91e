from object_detection.protos import image_resizer_pb2 as _image_resizer_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Detr(_message.Message):
    __slots__ = ("num_classes", "image_resizer", "feature_extractor", "hidden_size", "num_queries", "decoder", "original", "d_fine", "rf_detr", "loss", "max_detections")
    NUM_CLASSES_FIELD_NUMBER: _ClassVar[int]
    IMAGE_RESIZER_FIELD_NUMBER: _ClassVar[int]
    FEATURE_EXTRACTOR_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_SIZE_FIELD_NUMBER: _ClassVar[int]
    NUM_QUERIES_FIELD_NUMBER: _ClassVar[int]
    DECODER_FIELD_NUMBER: _ClassVar[int]
    ORIGINAL_FIELD_NUMBER: _ClassVar[int]
    D_FINE_FIELD_NUMBER: _ClassVar[int]
    RF_DETR_FIELD_NUMBER: _ClassVar[int]
    LOSS_FIELD_NUMBER: _ClassVar[int]
    MAX_DETECTIONS_FIELD_NUMBER: _ClassVar[int]
    num_classes: int
    image_resizer: _image_resizer_pb2.ImageResizer
    feature_extractor: DetrFeatureExtractor
    hidden_size: int
    num_queries: int
    decoder: TransformerLayers
    original: OriginalDetr
    d_fine: DFine
    rf_detr: RfDetr
    loss: DetrLoss
    max_detections: int
    def __init__(self, num_classes: _Optional[int] = ..., image_resizer: _Optional[_Union[_image_resizer_pb2.ImageResizer, _Mapping]] = ..., feature_extractor: _Optional[_Union[DetrFeatureExtractor, _Mapping]] = ..., hidden_size: _Optional[int] = ..., num_queries: _Optional[int] = ..., decoder: _Optional[_Union[TransformerLayers, _Mapping]] = ..., original: _Optional[_Union[OriginalDetr, _Mapping]] = ..., d_fine: _Optional[_Union[DFine, _Mapping]] = ..., rf_detr: _Optional[_Union[RfDetr, _Mapping]] = ..., loss: _Optional[_Union[DetrLoss, _Mapping]] = ..., max_detections: _Optional[int] = ...) -> None: ...

class DetrFeatureExtractor(_message.Message):
    __slots__ = ("type", "depth_multiplier", "freeze_batchnorm", "channel_means", "channel_stds", "resnet", "hgnet", "dinov2")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    DEPTH_MULTIPLIER_FIELD_NUMBER: _ClassVar[int]
    FREEZE_BATCHNORM_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_MEANS_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_STDS_FIELD_NUMBER: _ClassVar[int]
    RESNET_FIELD_NUMBER: _ClassVar[int]
    HGNET_FIELD_NUMBER: _ClassVar[int]
    DINOV2_FIELD_NUMBER: _ClassVar[int]
    type: str
    depth_multiplier: float
    freeze_batchnorm: bool
    channel_means: _containers.RepeatedScalarFieldContainer[float]
    channel_stds: _containers.RepeatedScalarFieldContainer[float]
    resnet: ResNetSizes
    hgnet: HgNetSizes
    dinov2: Dinov2Sizes
    def __init__(self, type: _Optional[str] = ..., depth_multiplier: _Optional[float] = ..., freeze_batchnorm: bool = ..., channel_means: _Optional[_Iterable[float]] = ..., channel_stds: _Optional[_Iterable[float]] = ..., resnet: _Optional[_Union[ResNetSizes, _Mapping]] = ..., hgnet: _Optional[_Union[HgNetSizes, _Mapping]] = ..., dinov2: _Optional[_Union[Dinov2Sizes, _Mapping]] = ...) -> None: ...

class ResNetSizes(_message.Message):
    __slots__ = ("stem_channels", "stage_channels", "stage_blocks", "bottlenecks", "dilated")
    STEM_CHANNELS_FIELD_NUMBER: _ClassVar[int]
    STAGE_CHANNELS_FIELD_NUMBER: _ClassVar[int]
    STAGE_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    BOTTLENECKS_FIELD_NUMBER: _ClassVar[int]
    DILATED_FIELD_NUMBER: _ClassVar[int]
    stem_channels: int
    stage_channels: _containers.RepeatedScalarFieldContainer[int]
    stage_blocks: _containers.RepeatedScalarFieldContainer[int]
    bottlenecks: bool
    dilated: bool
    def __init__(self, stem_channels: _Optional[int] = ..., stage_channels: _Optional[_Iterable[int]] = ..., stage_blocks: _Optional[_Iterable[int]] = ..., bottlenecks: bool = ..., dilated: bool = ...) -> None: ...

class HgNetSizes(_message.Message):
    __slots__ = ("stem_channels", "stage_inner_channels", "stage_channels", "stage_blocks", "stage_layers", "affine_activations")
    STEM_CHANNELS_FIELD_NUMBER: _ClassVar[int]
    STAGE_INNER_CHANNELS_FIELD_NUMBER: _ClassVar[int]
    STAGE_CHANNELS_FIELD_NUMBER: _ClassVar[int]
    STAGE_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    STAGE_LAYERS_FIELD_NUMBER: _ClassVar[int]
    AFFINE_ACTIVATIONS_FIELD_NUMBER: _ClassVar[int]
    stem_channels: _containers.RepeatedScalarFieldContainer[int]
    stage_inner_channels: _containers.RepeatedScalarFieldContainer[int]
    stage_channels: _containers.RepeatedScalarFieldContainer[int]
    stage_blocks: _containers.RepeatedScalarFieldContainer[int]
    stage_layers: _containers.RepeatedScalarFieldContainer[int]
    affine_activations: bool
    def __init__(self, stem_channels: _Optional[_Iterable[int]] = ..., stage_inner_channels: _Optional[_Iterable[int]] = ..., stage_channels: _Optional[_Iterable[int]] = ..., stage_blocks: _Optional[_Iterable[int]] = ..., stage_layers: _Optional[_Iterable[int]] = ..., affine_activations: bool = ...) -> None: ...

class Dinov2Sizes(_message.Message):
    __slots__ = ("hidden_size", "num_layers", "num_heads", "mlp_ratio", "patch_size", "image_size", "num_windows", "output_layers", "drop_path")
    HIDDEN_SIZE_FIELD_NUMBER: _ClassVar[int]
    NUM_LAYERS_FIELD_NUMBER: _ClassVar[int]
    NUM_HEADS_FIELD_NUMBER: _ClassVar[int]
    MLP_RATIO_FIELD_NUMBER: _ClassVar[int]
    PATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    IMAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    NUM_WINDOWS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_LAYERS_FIELD_NUMBER: _ClassVar[int]
    DROP_PATH_FIELD_NUMBER: _ClassVar[int]
    hidden_size: int
    num_layers: int
    num_heads: int
    mlp_ratio: float
    patch_size: int
    image_size: int
    num_windows: int
    output_layers: _containers.RepeatedScalarFieldContainer[int]
    drop_path: float
    def __init__(self, hidden_size: _Optional[int] = ..., num_layers: _Optional[int] = ..., num_heads: _Optional[int] = ..., mlp_ratio: _Optional[float] = ..., patch_size: _Optional[int] = ..., image_size: _Optional[int] = ..., num_windows: _Optional[int] = ..., output_layers: _Optional[_Iterable[int]] = ..., drop_path: _Optional[float] = ...) -> None: ...

class TransformerLayers(_message.Message):
    __slots__ = ("num_layers", "num_heads", "feedforward_size", "activation", "dropout", "attention_dropout", "activation_dropout")
    class Activation(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        RELU: _ClassVar[TransformerLayers.Activation]
        GELU: _ClassVar[TransformerLayers.Activation]
        SWISH: _ClassVar[TransformerLayers.Activation]
    RELU: TransformerLayers.Activation
    GELU: TransformerLayers.Activation
    SWISH: TransformerLayers.Activation
    NUM_LAYERS_FIELD_NUMBER: _ClassVar[int]
    NUM_HEADS_FIELD_NUMBER: _ClassVar[int]
    FEEDFORWARD_SIZE_FIELD_NUMBER: _ClassVar[int]
    ACTIVATION_FIELD_NUMBER: _ClassVar[int]
    DROPOUT_FIELD_NUMBER: _ClassVar[int]
    ATTENTION_DROPOUT_FIELD_NUMBER: _ClassVar[int]
    ACTIVATION_DROPOUT_FIELD_NUMBER: _ClassVar[int]
    num_layers: int
    num_heads: int
    feedforward_size: int
    activation: TransformerLayers.Activation
    dropout: float
    attention_dropout: float
    activation_dropout: float
    def __init__(self, num_layers: _Optional[int] = ..., num_heads: _Optional[int] = ..., feedforward_size: _Optional[int] = ..., activation: _Optional[_Union[TransformerLayers.Activation, str]] = ..., dropout: _Optional[float] = ..., attention_dropout: _Optional[float] = ..., activation_dropout: _Optional[float] = ...) -> None: ...

class OriginalDetr(_message.Message):
    __slots__ = ("encoder", "norm_between_layers", "no_object_weight")
    ENCODER_FIELD_NUMBER: _ClassVar[int]
    NORM_BETWEEN_LAYERS_FIELD_NUMBER: _ClassVar[int]
    NO_OBJECT_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    encoder: TransformerLayers
    norm_between_layers: bool
    no_object_weight: float
    def __init__(self, encoder: _Optional[_Union[TransformerLayers, _Mapping]] = ..., norm_between_layers: bool = ..., no_object_weight: _Optional[float] = ...) -> None: ...

class DFine(_message.Message):
    __slots__ = ("sampling_points", "offset_scale", "encoder_size", "encoder", "fusion_size", "fusion_blocks", "num_bins", "bin_scale", "bin_reach", "quality_chances", "quality_size", "quality_layers", "denoising_queries", "label_noise", "box_noise", "distribution_weight", "distillation_weight", "focal_alpha", "focal_gamma", "matching_alpha", "matching_gamma")
    SAMPLING_POINTS_FIELD_NUMBER: _ClassVar[int]
    OFFSET_SCALE_FIELD_NUMBER: _ClassVar[int]
    ENCODER_SIZE_FIELD_NUMBER: _ClassVar[int]
    ENCODER_FIELD_NUMBER: _ClassVar[int]
    FUSION_SIZE_FIELD_NUMBER: _ClassVar[int]
    FUSION_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    NUM_BINS_FIELD_NUMBER: _ClassVar[int]
    BIN_SCALE_FIELD_NUMBER: _ClassVar[int]
    BIN_REACH_FIELD_NUMBER: _ClassVar[int]
    QUALITY_CHANCES_FIELD_NUMBER: _ClassVar[int]
    QUALITY_SIZE_FIELD_NUMBER: _ClassVar[int]
    QUALITY_LAYERS_FIELD_NUMBER: _ClassVar[int]
    DENOISING_QUERIES_FIELD_NUMBER: _ClassVar[int]
    LABEL_NOISE_FIELD_NUMBER: _ClassVar[int]
    BOX_NOISE_FIELD_NUMBER: _ClassVar[int]
    DISTRIBUTION_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    DISTILLATION_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    FOCAL_ALPHA_FIELD_NUMBER: _ClassVar[int]
    FOCAL_GAMMA_FIELD_NUMBER: _ClassVar[int]
    MATCHING_ALPHA_FIELD_NUMBER: _ClassVar[int]
    MATCHING_GAMMA_FIELD_NUMBER: _ClassVar[int]
    sampling_points: _containers.RepeatedScalarFieldContainer[int]
    offset_scale: float
    encoder_size: int
    encoder: TransformerLayers
    fusion_size: int
    fusion_blocks: int
    num_bins: int
    bin_scale: float
    bin_reach: float
    quality_chances: int
    quality_size: int
    quality_layers: int
    denoising_queries: int
    label_noise: float
    box_noise: float
    distribution_weight: float
    distillation_weight: float
    focal_alpha: float
    focal_gamma: float
    matching_alpha: float
    matching_gamma: float
    def __init__(self, sampling_points: _Optional[_Iterable[int]] = ..., offset_scale: _Optional[float] = ..., encoder_size: _Optional[int] = ..., encoder: _Optional[_Union[TransformerLayers, _Mapping]] = ..., fusion_size: _Optional[int] = ..., fusion_blocks: _Optional[int] = ..., num_bins: _Optional[int] = ..., bin_scale: _Optional[float] = ..., bin_reach: _Optional[float] = ..., quality_chances: _Optional[int] = ..., quality_size: _Optional[int] = ..., quality_layers: _Optional[int] = ..., denoising_queries: _Optional[int] = ..., label_noise: _Optional[float] = ..., box_noise: _Optional[float] = ..., distribution_weight: _Optional[float] = ..., distillation_weight: _Optional[float] = ..., focal_alpha: _Optional[float] = ..., focal_gamma: _Optional[float] = ..., matching_alpha: _Optional[float] = ..., matching_gamma: _Optional[float] = ...) -> None: ...

class RfDetr(_message.Message):
    __slots__ = ("sampling_heads", "sampling_points", "query_groups", "projector_size", "projector_blocks", "projector_epsilon", "focal_alpha")
    SAMPLING_HEADS_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_POINTS_FIELD_NUMBER: _ClassVar[int]
    QUERY_GROUPS_FIELD_NUMBER: _ClassVar[int]
    PROJECTOR_SIZE_FIELD_NUMBER: _ClassVar[int]
    PROJECTOR_BLOCKS_FIELD_NUMBER: _ClassVar[int]
    PROJECTOR_EPSILON_FIELD_NUMBER: _ClassVar[int]
    FOCAL_ALPHA_FIELD_NUMBER: _ClassVar[int]
    sampling_heads: int
    sampling_points: int
    query_groups: int
    projector_size: int
    projector_blocks: int
    projector_epsilon: float
    focal_alpha: float
    def __init__(self, sampling_heads: _Optional[int] = ..., sampling_points: _Optional[int] = ..., query_groups: _Optional[int] = ..., projector_size: _Optional[int] = ..., projector_blocks: _Optional[int] = ..., projector_epsilon: _Optional[float] = ..., focal_alpha: _Optional[float] = ...) -> None: ...

class DetrLoss(_message.Message):
    __slots__ = ("class_cost", "l1_cost", "giou_cost", "classification_weight", "l1_weight", "giou_weight", "every_layer")
    CLASS_COST_FIELD_NUMBER: _ClassVar[int]
    L1_COST_FIELD_NUMBER: _ClassVar[int]
    GIOU_COST_FIELD_NUMBER: _ClassVar[int]
    CLASSIFICATION_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    L1_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    GIOU_WEIGHT_FIELD_NUMBER: _ClassVar[int]
    EVERY_LAYER_FIELD_NUMBER: _ClassVar[int]
    class_cost: float
    l1_cost: float
    giou_cost: float
    classification_weight: float
    l1_weight: float
    giou_weight: float
    every_layer: bool
    def __init__(self, class_cost: _Optional[float] = ..., l1_cost: _Optional[float] = ..., giou_cost: _Optional[float] = ..., classification_weight: _Optional[float] = ..., l1_weight: _Optional[float] = ..., giou_weight: _Optional[float] = ..., every_layer: bool = ...) -> None: ...
