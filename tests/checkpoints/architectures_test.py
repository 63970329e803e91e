import pytest

from object_detection.checkpoints import architectures

SSD = {
    "model/_box_predictor/_box_prediction_head/_box_encoder_layers/0/bias": (24,),
    "model/_box_predictor/_prediction_heads/scores/_class_predictor_layers/0/bias": (546,),
}
EFFICIENTDET = {
    "model/_feature_extractor/_bifpn_stage/0/bias": (64,),
    "model/_box_predictor/_box_prediction_head/_box_encoder_layers/0/bias": (36,),
    "model/_box_predictor/_prediction_heads/scores/_class_predictor_layers/0/bias": (810,),
}
FASTER_RCNN = {
    "model/_feature_extractor_for_proposal_features/fpn_features_generator/0/bias": (256,),
    "model/_first_stage_box_predictor/_prediction_heads/0/_class_predictor_layers/0/bias": (24,),
    "model/_mask_rcnn_box_predictor/_class_prediction_head/_class_predictor_layers/1/bias": (91,),
}
CENTERNET = {
    "model/_prediction_head_dict/object_center/0/layer_with_weights-0/bias": (256,),
    "model/_prediction_head_dict/object_center/0/layer_with_weights-1/bias": (90,),
}


def backbone(kernels, name="kernel", root="model/_feature_extractor/classification_backbone"):
    return {f"{root}/layer_with_weights-{n}/{name}": shape for n, shape in enumerate(kernels)}


def mobilenet(stem, first_block):
    return backbone([(3, 3, stem, 1)], "depthwise_kernel") | backbone([(1, 1, stem, first_block)])


def resnet(blocks, **options):
    return backbone([(7, 7, 3, 64)] + [(1, 1, 8, 8), (3, 3, 8, 8)] * blocks, **options)


@pytest.mark.parametrize(
    ("shapes", "description"),
    [
        (SSD | mobilenet(32, 16), "SSD with MobileNet v2"),
        (SSD | mobilenet(8, 16), "SSD with MobileNet v1 (first layer 8 wide)"),
        (
            EFFICIENTDET | backbone([(5, 5, 1152, 1)] * 16, "depthwise_kernel"),
            "EfficientDet with EfficientNet-B0",
        ),
        (FASTER_RCNN | resnet(33), "Faster R-CNN with ResNet-101 and FPN"),
        (CENTERNET | resnet(16), "CenterNet with ResNet-50"),
    ],
)
def test_each_family_is_named_with_its_90_classes(shapes, description):
    assert architectures.describe(shapes) == description
    assert architectures.class_count(shapes) == 90


def test_a_lone_backbone_and_a_stranger():
    assert architectures.describe(resnet(50, root="feature_extractor")) == (
        "a ResNet-152 backbone alone"
    )
    assert architectures.describe({"model/weight": (10,)}) is None
    assert architectures.class_count({"model/weight": (10,)}) is None


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("FeatureExtractor/InceptionV2/Conv2d_1a_7x7/weights", "ssd_mobilenet_v2_keras"),
        ("FeatureExtractor/resnet_v1_50/conv1/weights", "ssd_resnet50_v1_fpn_keras"),
        ("FirstStageFeatureExtractor/resnet_v1_101/conv1/weights", "faster_rcnn_resnet101_keras"),
    ],
)
def test_nearest_model_to_a_tf1_checkpoint(name, nearest):
    assert architectures.nearest_to_tf1([name, "global_step"]) == nearest
