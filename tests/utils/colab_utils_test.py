import html
import json
import re
import sys
import types

import numpy as np
import pytest
from PIL import Image

from object_detection.utils import colab_utils


def test_submitted_boxes_refill_the_list(monkeypatch, tmp_path):
    callbacks, pages = {}, []
    colab = types.SimpleNamespace(register_callback=callbacks.__setitem__)
    display = types.SimpleNamespace(HTML=str, display=pages.append)
    monkeypatch.setitem(sys.modules, "google.colab.output", colab)
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    Image.new("L", (8, 8)).save(tmp_path / "a.png")
    stored, name = ["stale"], '"></script>'

    colab_utils.annotate([np.zeros((8, 8, 3), np.uint8), str(tmp_path / "a.png")], stored, name)

    settings = json.loads(html.unescape(re.search('data-settings="(.*?)"', pages[0])[1]))
    assert [url[:22] for url in settings["images"]] == ["data:image/jpeg;base64"] * 2
    assert name not in pages[0]
    callbacks[settings["callback"]]([[[0.1, 0.2, 0.3, 1]], []])
    assert (stored[0].tolist(), stored[1:]) == ([[0.1, 0.2, 0.3, 1]], [None])


def test_outside_colab_it_names_another_way(monkeypatch):
    monkeypatch.setitem(sys.modules, "google.colab.output", None)
    with pytest.raises(RuntimeError, match="object-detection convert"):
        colab_utils.annotate([], [])
