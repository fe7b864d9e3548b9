"""A spreadsheet shows £3.33 but adds up 3.333…, so a cell can carry both."""


class Rounded(str):
    """A cell's text, with the number that the spreadsheet holds for it. That of "12%" is about 12."""

    exact: float


def rounded(shown: str, exact: float) -> Rounded:
    cell = Rounded(shown)
    cell.exact = exact
    return cell


def exact_number(cell: str, shown: float | None) -> float | None:
    """The number to compute with. A format that does more than round, as to thousands, is taken as shown."""
    if isinstance(cell, Rounded) and shown is not None and abs(cell.exact - shown) <= 0.5:
        return cell.exact
    return shown
