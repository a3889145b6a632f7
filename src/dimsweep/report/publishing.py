"""What a sweep's own run gets from the report."""

from pathlib import Path

from dimsweep.report.answer import next_command, sentences
from dimsweep.selection.summary import Summary
from dimsweep.text import markdown


def publish(summary: Summary, folder: Path) -> str:
    """Write the report's files to `folder`, and return the answer as Markdown."""
    from dimsweep.report.page import write_report  # late, so that fitting starts first

    write_report(summary, folder)
    lines = [markdown(line) for section in summary.sections for line in sentences(section)]
    if summary.sweep and len(summary.sections) == 1:
        smallest = summary.model_runs.get("smallest")
        if command := smallest and next_command(summary.sections[0], smallest.id):
            lines.append(f"Next: `{command}`")
    return "\n\n".join(lines)
