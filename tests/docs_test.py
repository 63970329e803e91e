"""The manual against the repository. `mkdocs build` checks its links and anchors."""

import importlib
import re
from pathlib import Path

import pytest

from object_detection.config import families, support, without_effect
from object_detection.protos.model_pb2 import DetectionModel

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
PACKAGE = ROOT / "object_detection"


def missing_paths(text):
    """Of those in backticks that name a .py or .proto file, or a folder of the repository's."""
    missing = []
    for path in re.findall(r"`([\w.-]+(?:/[\w.-]*)+|[\w-]+\.proto)`", text):
        first = path.partition("/")[0]
        is_ours = first != ".." and ((ROOT / first).is_dir() or (PACKAGE / first).is_dir())
        if path.endswith((".py", ".proto")) or (is_ours and first not in ("demo", "build")):
            bases = (ROOT, PACKAGE, ROOT / "protos")
            missing += [] if any((base / path).exists() for base in bases) else [path]
    return missing


def test_a_moved_file_or_folder_is_noticed():
    text = "`core/types.py`, `core/gone.py`, `gone/types.py`, `nn/gone/`, `run/state.json`"
    assert missing_paths(text) == ["core/gone.py", "gone/types.py", "nn/gone/"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_path_and_link_of_a_page_exists(page):
    text = page.read_text("utf-8")
    assert missing_paths(text) == []
    links = re.findall(r"\]\((?!\w+:)([^)#]+)", re.sub(r"(?s)```.*?```", "", text))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_pages_that_the_code_names_exist():
    sources = [*PACKAGE.rglob("*.py"), *ROOT.glob("protos/*.proto"), *ROOT.glob("benchmarks/*.*")]
    named = {
        page for path in sources for page in re.findall(r"docs/\w+\.md", path.read_text("utf-8"))
    }
    assert named and [page for page in named if not (ROOT / page).is_file()] == []


@pytest.fixture(scope="module")
def comments():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "docs" / "tools")
        found = importlib.import_module("proto_reference").read_comments()
    return {key: " ".join(comment.split()) for key, comment in found.items()}


def test_the_reference_marks_every_field_without_effect(comments):
    keys = {*without_effect.NO_EFFECT, *without_effect.SILENT}
    for family in families.FAMILIES.values():
        keys |= set(family.without_effect(DetectionModel()))
    assert [key for key in keys if "No effect" not in comments.get(key, "")] == []


def test_the_reference_lists_every_metric(comments):
    assert set(support.METRICS) <= set(re.findall(r"\w+", comments["EvalConfig.metrics_set"]))
