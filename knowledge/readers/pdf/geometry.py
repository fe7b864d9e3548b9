"""PDF's coordinates, and those of the page as it is read."""

from typing import Any, NamedTuple

from knowledge.readers.layout.page import Box

Bounds = tuple[float, float, float, float]  # left, bottom, right and top in PDF's coordinates


class View(NamedTuple):
    """A page, turned so that text that runs in one direction is upright."""

    bounds: Bounds
    quarter_turns: int  # anticlockwise, from PDF's x axis to the direction of the text

    @property
    def page(self) -> Box:
        return self.box(self.bounds)

    def point(self, x: float, y: float) -> tuple[float, float]:
        left, bottom, right, top = self.bounds
        match self.quarter_turns:
            case 0:
                return x - left, top - y
            case 1:
                return y - bottom, x - left
            case 2:
                return right - x, y - bottom
        return top - y, right - x

    def box(self, bounds: Bounds) -> Box:
        (x0, y0), (x1, y1) = self.point(*bounds[:2]), self.point(*bounds[2:])
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def bounds_of(rectangle: Any) -> Bounds:
    return rectangle.left, rectangle.bottom, rectangle.right, rectangle.top
