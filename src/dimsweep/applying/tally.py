"""What was met in the input, added up over its batches and parts."""

from collections import Counter
from dataclasses import dataclass, field

from dimsweep.errors import InputError
from dimsweep.inference.inputs import Schema
from dimsweep.wording import counted, listed

# Judged whole, a file passes although a few of its rows are odd. So it does in batches.
DOUBTED_SHARE = 0.1
SHOWN_NOTES = 5


@dataclass
class Tally:
    rows: int = 0
    labelled: int = 0  # rows that came with a label
    hits: int = 0  # and whose prediction matched it
    doubted: int = 0  # rows in batches that are unlike the training rows
    doubt: str = ""  # why the first such batch is
    doubted_from: int = 0  # that batch's first row
    unknown: Counter[int] = field(default_factory=Counter)  # new categories, by column
    notes: Counter[str] = field(default_factory=Counter)  # in how many batches each was made

    def add(self, later: "Tally") -> None:
        if not self.doubted:
            self.doubt, self.doubted_from = later.doubt, later.doubted_from
        self.rows += later.rows
        self.labelled += later.labelled
        self.hits += later.hits
        self.doubted += later.doubted
        self.unknown += later.unknown
        self.notes += later.notes

    def check_doubts(self, name: str, share: float) -> None:
        """Stops if too much of the input is unlike the training rows. `share` of it is counted."""
        if self.doubted * share > DOUBTED_SHARE * self.rows:
            where = f" from row {self.doubted_from:,} on" if self.doubted_from else ""
            raise InputError(
                f"{name} is unlike the model's training rows{where}: {self.doubt}. Prepare it as "
                "they were prepared, or add --anyway to go on."
            )

    def remarks(self, schema: Schema) -> list[str]:
        """Clauses on what was not taken as it stands."""
        remarks = [
            note if batches == 1 else f"{note}, in each of {batches:,} batches"
            for note, batches in self.notes.most_common(SHOWN_NOTES)
        ]
        for column, known in zip(schema.text_columns, schema.categories, strict=True):
            if count := self.unknown[column]:
                remarks.append(
                    f"{schema.name_of(column)} has {counted(count, 'value')} that the model does "
                    f"not know (it knows {listed(known, 4)})"
                )
        if self.doubted:
            which = "its rows are"
            if self.doubted < self.rows:
                which = f"about {self.doubted:,} rows, from row {self.doubted_from:,} on, are"
            remarks.append(f"{which} unlike the model's training rows: {self.doubt}")
        return remarks
