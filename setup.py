"""Packaging. Tool settings are in pyproject.toml."""

import setuptools

DOCS = ["grpcio-tools", "mkdocs>=1.6,<2"]  # The first reads the comments of the .proto files.
ONNX = ["onnx>=1.17", "onnxruntime>=1.20", "tf2onnx>=1.17"]
MLFLOW = ["mlflow-skinny>=3"]
OPENVINO = [*ONNX, "nncf>=2.14", "openvino>=2025.0"]
SERVE = ["starlette>=0.40", "uvicorn>=0.30"]
PYAV = "av>=14"

setuptools.setup(
    packages=setuptools.find_packages(include=["object_detection", "object_detection.*"]),
    package_data={
        "object_detection": [
            "py.typed",
            "**/*.pyi",
            "**/*.config",
            "**/*.html",
            "**/*.css",
            "**/*.js",
        ]
    },
    install_requires=[
        "absl-py>=1.4",
        "ai-edge-litert>=2.1",
        "charset-normalizer>=3.4",
        "defusedxml>=0.7.1",
        "filelock>=3.30",
        "flatbuffers>=24.3",
        "google-crc32c>=1.5",
        "h5py>=3.11",
        "huggingface_hub>=0.25",
        "imagecodecs>=2024.1.1",
        "numpy>=1.26,<2.6",  # TensorFlow 2.22 and older fail to import beside 2.6.
        "pillow>=10.1",
        "protobuf>=5.28.3",
        "pycocotools>=2.0.8",
        "pyyaml>=6",
        "rich>=13",
        "safetensors>=0.4",
        "setuptools>=66.1,<82",  # TensorBoard 2.20 needs its pkg_resources, which 82 removed.
        "tensorboard>=2.20",
        # Asked for with an extra, a TensorFlow that is already there is kept, and pip finds the
        # tf_keras that fits it. Without one, pip upgrades it to fit the newest tf_keras.
        "tensorflow[gcs-filesystem]>=2.20,<2.23",
        "tf_keras>=2.20,<2.23",
        "tifffile>=2024.1.30",
    ],
    extras_require={
        "dev": [
            *DOCS,
            *MLFLOW,
            *OPENVINO,
            *SERVE,
            PYAV,
            "alembic",  # With it, MLflow keeps its runs in SQLite.
            "hypothesis",
            "import-linter>=2.18",
            "ipython",
            "label-studio-sdk",
            "matplotlib",
            "mypy",
            "opencv-python-headless>=4.10,<5",  # Version 5 reads no Darknet files.
            "pytest",
            "pytest-xdist",
            "ruff",
            "scipy",
            "supervision",
            "types-defusedxml",
            "types-protobuf",
            "types-pyyaml",
        ],
        "docs": DOCS,
        "garden": ["tf-models-official>=2.20,<2.21"],  # It holds TensorFlow at 2.20.
        "gpu": ["tensorflow[and-cuda]; sys_platform == 'linux'"],
        "mlflow": MLFLOW,
        "onnx": ONNX,
        "openvino": OPENVINO,
        "serve": SERVE,
        "track": [PYAV, "trackers>=2.6"],  # It brings supervision, and an OpenCV of its own.
        "video": [PYAV, "opencv-python-headless>=4.10"],
    },
)
