"""What a sweep's own run gets from the report."""

from importlib import import_module
from pathlib import Path

from dimsweep.report.answer import next_command, sentences
from dimsweep.selection.summary import Summary
from dimsweep.text import markdown


class ReportPublisher:
    """The page's libraries are slow to import, so that waits until fitting has started."""

    def prepare(self) -> None:
        import_module("dimsweep.report.page")

    def publish(self, summary: Summary, folder: Path) -> str:
        """Write the report's files to `folder`, and return the answer as Markdown."""
        from dimsweep.report.page import write_report

        write_report(summary, folder)
        lines = [markdown(line) for section in summary.sections for line in sentences(section)]
        smallest = summary.model_runs.get("smallest")
        if smallest and len(summary.sections) == 1:
            command = next_command(summary.sections[0], smallest.id)
            lines += [f"Next: `{command}`"] if command else []
        return "\n\n".join(lines)
