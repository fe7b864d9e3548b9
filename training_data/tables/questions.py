"""Plain questions about a spreadsheet, from model-written templates, each with its program."""

from collections.abc import Callable

from training_data.tables.comparison_questions import ComparisonQuestions
from training_data.tables.phrasing import Asked
from training_data.tables.row_questions import RowQuestions
from training_data.tables.summary_questions import SummaryQuestions


class QuestionWriter(RowQuestions, SummaryQuestions, ComparisonQuestions):
    def question(self) -> Asked:
        kinds: dict[Callable[[], Asked], float] = {
            self.lookup: 18, self.count: 15, self.listing: 8, self.aggregate: 20, self.extreme_row: 11,
            self.extreme_value: 7, self.top_rows: 4, self.groups: 5, self.top_group: 11, self.distinct: 5.5,
            self.comparison_of_two: 4, self.difference: 4, self.share: 2.5, self.exists: 3.5,
            self.by_order: 1, self.sorting: 1.5, self.beside_a_row: 3,
        }  # fmt: skip
        return self.rng.choices(list(kinds), list(kinds.values()))[0]()
