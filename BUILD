# Bazel targets, one library for each import tier (docs/architecture.md). They run on the
# Python that is on the PATH, which must have the dependencies: pip install ".[dev]".

package(default_visibility = ["//visibility:public"])

licenses(["notice"])

exports_files(["LICENSE"])

# Lowest first. Each tier depends on the one before it.
_TIERS = [
    ("core", ["__init__.py", "core/**", "protos/**"]),
    ("ops_and_config", ["ops/**", "config/**", "outputs/**"]),
    ("parts", ["nn/**", "data/**", "scoring/**", "drawing/**"]),
    ("checkpoints", ["checkpoints/**"]),
    ("compat", ["compat/**"]),
    ("detectors", ["detectors/**"]),
    ("builders", ["builders/**"]),
    ("engine", ["engine/**"]),
    ("inference", ["inference/**"]),
    ("exporting", ["exporting/**"]),
    ("public", ["*_lib_*.py", "model_lib.py", "eval_util.py", "inputs.py", "utils/**", "meta_architectures/**", "metrics/**", "data_decoders/**", "dataset_tools/**"]),
    ("commands", ["api/**", "cli/**", "testing/**"]),
]

_SCRIPTS = {
    "object-detection": "object_detection/__main__.py",
    "model_main_tf2": "object_detection/model_main_tf2.py",
    "exporter_main_v2": "object_detection/exporter_main_v2.py",
    "export_tflite_graph_tf2": "object_detection/export_tflite_graph_tf2.py",
    "create_coco_tf_record": "object_detection/dataset_tools/create_coco_tf_record.py",
}

[py_library(
    name = name,
    srcs = [
        path
        for path in glob(["object_detection/" + part for part in parts])
        if path.endswith(".py") and not path.endswith("_test.py")
    ],
    data = glob(
        ["object_detection/" + part for part in parts],
        exclude = ["**/*.py", "**/*.pyc"],
    ),
    imports = ["."],
    deps = [":" + _TIERS[index - 1][0]] if index else [],
) for index, (name, parts) in enumerate(_TIERS)]

py_library(
    name = "library",
    srcs = _SCRIPTS.values(),
    deps = [":commands"],
)

[py_binary(
    name = name,
    srcs = [path],
    legacy_create_init = False,
    main = path,
    deps = [":library"],
) for name, path in _SCRIPTS.items()]

# Tools and examples: //:protos/generate, //:test_data/draw and so on.
[py_binary(
    name = path[:-len(".py")],
    srcs = glob([path.rpartition("/")[0] + "/*.py"]),
    legacy_create_init = False,
    main = path,
    deps = [":library"],
) for path in glob([".ci/*.py", "benchmarks/*.py", "docs/tools/*.py", "protos/*.py", "samples/*.py", "test_data/*.py"])]

py_test(
    name = "model_builder_tf2_test",
    srcs = ["object_detection/builders/model_builder_tf2_test.py"],
    legacy_create_init = False,
    deps = [":library"],
)

py_library(
    name = "test_support",
    testonly = True,
    srcs = glob(
        ["tests/**/*.py"],
        exclude = ["tests/**/*_test.py"],
    ) + ["object_detection/builders/model_builder_tf2_test.py"],
    data = ["CONTRIBUTING.md", "README.md", "pyproject.toml", "setup.py"] + glob(["benchmarks/**", "docs/**", "protos/**", "samples/**", "test_data/**"]),
    deps = [":library"],
)

[py_test(
    name = path[:-len(".py")],
    size = "large",
    srcs = [path, "tests/run_with_bazel.py"],
    args = [path],
    legacy_create_init = False,
    main = "tests/run_with_bazel.py",
    deps = [":test_support"],
) for path in glob(["tests/**/*_test.py"])]
