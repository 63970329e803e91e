"""Packaging. Tool settings are in pyproject.toml."""

import setuptools

ONNX = ["onnx>=1.17", "onnxruntime>=1.20", "tf2onnx>=1.17"]

setuptools.setup(
    packages=setuptools.find_packages(include=["object_detection", "object_detection.*"]),
    package_data={"object_detection": ["py.typed", "**/*.pyi", "**/*.config", "**/*.html"]},
    install_requires=[
        "absl-py>=1.4",
        "ai-edge-litert>=2.1",
        "charset-normalizer>=3.3",
        "defusedxml>=0.7",
        "filelock>=3.12",
        "flatbuffers>=24.3",
        "google-crc32c>=1.5",
        "h5py>=3.11",
        "huggingface_hub>=0.25",
        "numpy>=1.26",
        "pillow>=10.1",
        "protobuf>=5.28.3",
        "pycocotools>=2.0.8",
        "pyyaml>=6",
        "rich>=13",
        "safetensors>=0.4",
        "tensorboard>=2.20",
        "tensorflow>=2.20,<2.23",
        "tf_keras>=2.20,<2.23",
        "tf-models-official>=2.20,<2.21; sys_platform != 'win32'",
    ],
    extras_require={
        "dev": [
            *ONNX,
            "grpcio-tools",
            "hypothesis",
            "import-linter>=2.18",
            "mypy",
            "opencv-python-headless>=4.10,<5",  # Version 5 reads no Darknet files.
            "pytest",
            "pytest-xdist",
            "ruff",
            "types-defusedxml",
            "types-protobuf",
            "types-pyyaml",
        ],
        "gpu": ["tensorflow[and-cuda]; sys_platform == 'linux'"],
        "onnx": ONNX,
        "video": ["opencv-python-headless>=4.10"],
    },
)
