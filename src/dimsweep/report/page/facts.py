"""What the page says of the data, of how it was scored, and of how to apply the model."""

from dimsweep.report.answer import next_command
from dimsweep.report.gallery.exhibit import name_of, recommended
from dimsweep.report.held_out import HeldOut
from dimsweep.selection.summary import Section
from dimsweep.wording import counted

MEANINGS = {
    "f1_macro": "F1 is macro: the mean of every class's own F1, so small classes count in full.",
    "precision_macro": "Precision and F1 are macro: the mean over the classes.",
    "recall_macro": "Recall and F1 are macro: the mean over the classes.",
    "balanced_accuracy": "Balanced accuracy is the mean of every class's own recall.",
    "roc_auc": "ROC AUC is macro: the mean of each class against the rest.",
}


def dataset(section: Section) -> str:
    return str(section.dataset.get("summary") or section.board.label)


def method(section: Section) -> list[str]:
    """A sentence on each thing to know about the scores."""
    if not section.board.ranked:
        return []
    best = section.board.ranked[0]
    details = section.details(best)
    lines = []
    if "val_rows" in details:
        # The first repeat alone would give one fold of a store in which folds were runs.
        rows = HeldOut.of(section, best).rows["val"]
        if best.is_folded:
            folds = best.params["data.folds"]
            lines.append(f"Settings are ranked by {folds}-fold cross-validation on {rows:,} rows.")
        else:
            rows = len(details["val_rows"])
            lines.append(f"Settings are ranked on {counted(rows, 'validation row')}.")
    if "test_rows" in details:
        rows = len(details["test_rows"])
        lines.append(f"A further {counted(rows, 'test row')} took no part in any fit or choice.")
    elif recommended(section):
        lines.append("There are no test rows, so the expected score is corrected for the search.")
    if len(best.runs) > 1:
        lines.append(f"Each score is the mean of {len(best.runs):,} runs, over seeds or splits.")
    if "val_groups" in details:
        lines.append("Rows of one group, and equal rows, stay on one side of every split.")
    if meaning := MEANINGS.get(section.ranking.score):
        lines.append(meaning)
    return lines


def usage(section: Section) -> dict[str, str] | None:
    """How to apply the recommended model, by its run's id, which no later sweep changes."""
    row = recommended(section)
    if not row:
        return None
    run = row.final.runs[0]
    if run.why_no_model:
        return {"name": name_of(row), "lack": run.why_no_model.rstrip(".")}
    example = section.dataset.get("example", "new.csv")
    commands = [
        next_command(section, run.id),
        f"dimsweep predict {run.id} {example} --output labels.csv",
    ]
    return {
        "name": name_of(row),
        "shell": "\n".join(dict.fromkeys(command for command in commands if command)),
        "python": f'import dimsweep\nmodel = dimsweep.load_model("{run.model_uri}")\n'
        "codes, labels = model.transform(X), model.predict(X)",
    }
