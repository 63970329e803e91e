"""The images of a data set that have more than 8 bits, and the range that they are scaled from."""

from __future__ import annotations

from object_detection.core.findings import Findings
from object_detection.core.wording import counted
from object_detection.data import pixel_range
from object_detection.data.annotations.tally import Examples
from object_detection.data.pixel_range import Levels, PixelRange


class DeepImages:
    def __init__(self) -> None:
        self._levels: dict[str, Levels] = {}

    def add(self, name: str, levels: Levels | None) -> None:
        if levels:
            self._levels[name] = levels

    def choose_range(self, given: PixelRange | None, findings: Findings) -> PixelRange | None:
        """`given`, or else one that fits. Says what it is, and which images suffer from it."""
        if not self._levels:
            if given:
                findings.warnings.append(
                    "The pixel range has no effect, as all images have 8 bits."
                )
            return None
        chosen = given or pixel_range.fitting(self._levels.values())
        findings.notes.append(
            f"Pixel values from {chosen} were scaled to 0..255, in "
            f"{counted(len(self._levels), 'image')} of more than 8 bits. A run keeps this range as "
            f"{pixel_range.FIELD}, and predicts with it."
        )
        self.warn_of_flat(chosen, findings)
        return chosen

    def warn_of_flat(self, chosen: PixelRange | None, findings: Findings) -> None:
        flat = Examples()
        for name, levels in self._levels.items():
            if (chosen or pixel_range.default(levels.is_float)).flattens(levels.usual):
                flat.add(with_values(name, levels.usual))
        if flat.count:
            findings.warnings.append(
                f"Images that come out nearly flat, with under {pixel_range.FEW_GREYS} grey "
                f"levels: {flat}. Bring all images to one unit, or choose the range with "
                "`object-detection convert --pixel_range BLACK WHITE`."
            )


def with_values(name: str, usual: tuple[float, float]) -> str:
    return f"{name} has values from {usual[0]:g} to {usual[1]:g}"
