import numpy as np

from object_detection.drawing import charts


def test_a_line_keeps_its_colour_in_a_chart_that_lacks_another_line():
    low, high = [(0, 0.2), (10, 0.2)], [(0, 1.0), (10, 1.0)]
    picture = charts.side_by_side({"A": {"low": low, "high": high}, "B": {"high": high}}, "Step")
    both, alone = np.hsplit(np.asarray(picture), 2)
    # The axes' top is at 52 pixels and their bottom at 268, so 0.2 is at 225.
    assert both[52, 240].tolist() == alone[52, 240].tolist() != both[225, 240].tolist()
    assert alone[52, 240, 0] > 200 > alone[52, 240, 2]  # Orange, and no grey of the grid.
