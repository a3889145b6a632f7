"""What `predict` and `transform` share: their arguments, their input and their output."""

import shutil
import signal
import sys
import tempfile
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dimsweep.cli import writing
from dimsweep.errors import InputError
from dimsweep.text import printable, without_passwords

if TYPE_CHECKING:
    from dimsweep.applying.model import StoredModel
    from dimsweep.applying.products import Product
    from dimsweep.applying.stream import Request
    from dimsweep.applying.tally import Tally

SUFFIXES = (".csv", ".tsv", ".parquet", ".npy", ".npz")
ENCODING = "data.encoding"


@dataclass(frozen=True)
class Applied:
    model: "StoredModel"
    request: "Request"
    tally: "Tally"
    input_bytes: int
    output_bytes: int


def parser_for(command: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(f"dimsweep {command}", description=description)
    add = parser.add_argument
    add(
        "model",
        help="best, smallest, smallest-supervised, smallest-features or smallest-bytes (of the "
        "latest sweep), a run id or a model URI",
    )
    add("input", help="a file or folder: rows, with or without labels, or the model's codes")
    add(
        "settings",
        nargs="*",
        metavar="KEY=VALUE",
        help="data.encoding=NAME, for text that is not UTF-8; workers=N or cluster=ADDRESS, to "
        "share out the parts of a Parquet folder",
    )
    add(
        "-o",
        "--output",
        help=".csv, .tsv, .parquet, .npy, .npz for sparse codes, or a folder for the parts of a "
        "Parquet folder (default: CSV on standard output)",
    )
    add("--from", dest="content", choices=["rows", "codes"], help="what the input holds")
    add("--anyway", action="store_true", help="go on if the input does not suit the model")
    writing.add_force(parser)
    return parser


def apply(options: Namespace, product: "Product") -> Applied:
    """Writes the product where the options say, and says what was odd about the input."""
    from dimsweep.applying.stream import Request
    from dimsweep.models import load_model

    source, settings = Path(options.input).expanduser(), _settings(options.settings)
    where = _where(settings)
    output = Path(options.output).expanduser() if options.output else None
    in_parts = _is_written_in_parts(source, options.output, where)
    suffix = _checked_suffix(source, output, in_parts=in_parts)
    if output and not in_parts:
        writing.check_replaceable(output, force=options.force)
    model = load_model(options.model)
    from_codes, encoding = _holds_codes(source, model, options), settings.get(ENCODING, "utf-8")
    request = Request(product, suffix, from_codes, options.anyway, encoding)
    try:
        with _interrupted_by_sigterm():
            if output and in_parts:
                tally, size = _to_folder(model, request, source, output, where, options.force)
            elif output:
                tally, size = _to_file(model, request, source, output, options.force)
            else:
                tally, size = _to_standard_output(model, request, source)
    except InputError:
        raise
    except ValueError as error:  # a model knows nothing of InputError
        raise InputError(f"{str(error)[:1].upper()}{str(error)[1:]}.") from None
    for remark in tally.remarks(model.front.schema):
        say(f"{source.name}: {remark}.")
    return Applied(model, request, tally, _bytes_of(source), size)


def say(text: str) -> None:
    print(printable(without_passwords(text)), file=sys.stderr)


def _settings(words: list[str]) -> dict[str, str]:
    settings = {}
    for word in words:
        key, _, value = word.partition("=")
        settings[key] = value
        if key not in ("workers", "cluster", ENCODING):
            raise InputError(
                f"'{word}' is not workers=N, cluster=ADDRESS or {ENCODING}=NAME. Give one input, "
                "and name the output with --output."
            )
    return settings


def _where(settings: dict[str, str]) -> int | str | None:
    """A number of local workers, a scheduler's address, or None."""
    if "workers" not in settings:
        return settings.get("cluster")
    if "cluster" in settings:
        raise InputError("Give workers=N or cluster=ADDRESS, not both.")
    workers = settings["workers"]
    if not workers.isdecimal() or int(workers) < 1:
        raise InputError(f"workers={workers} must be a whole number, 1 or more.")
    return int(workers)


def _is_written_in_parts(source: Path, output: str | None, where: int | str | None) -> bool:
    from dimsweep.data.formats import parquet_parts

    if not source.exists():
        raise InputError(f"{source} does not exist: check the path")
    to_folder = output and (
        output.endswith("/") or Path(output).is_dir() or not Path(output).suffix
    )
    if where is None:
        return bool(to_folder and parquet_parts(source))
    if not parquet_parts(source):
        raise InputError(
            f"Workers share out the files of a Parquet folder, and {source} is not one. "
            "Leave out workers= and cluster=."
        )
    if not output:
        raise InputError("Workers write a file for each part. Name their folder with --output.")
    return True


def _checked_suffix(source: Path, output: Path | None, *, in_parts: bool) -> str:
    if output is None:
        return ".csv"
    if output.exists() and output.samefile(source):
        raise InputError(f"{output} is the input. Give the output another name.")
    suffix = output.suffix.lower()
    if in_parts and suffix not in SUFFIXES:
        suffix = ".parquet"
    if suffix not in SUFFIXES:
        raise InputError(f"Cannot write {output}: its name must end in {', '.join(SUFFIXES)}.")
    inner, outer = sorted([source.resolve(), output.resolve()], reverse=True)
    if suffix == ".parquet" and inner.is_relative_to(outer):
        from dimsweep.data.formats import parquet_parts

        if parquet_parts(source):
            raise InputError(f"{inner} would count as a part of {outer}. Write somewhere else.")
    return suffix


def _holds_codes(source: Path, model: "StoredModel", options: Namespace) -> bool:
    from dimsweep.applying import codes

    if options.content == "rows":
        return False
    coder = codes.named_coder(source) or writing.recorded_coder(source)
    if coder and coder == model.run_id:
        return True
    if options.content is None and not codes.holds_codes(source, model):
        return False
    if coder and not options.anyway:
        raise InputError(
            f"{source} holds the codes of another model, that of run {coder}. Give that id as the "
            "model, or add --anyway if the two have the same reducer."
        )
    return True


def _to_file(
    model: "StoredModel", request: "Request", source: Path, output: Path, force: bool
) -> tuple["Tally", int]:
    from dimsweep.applying import stream

    coded_by = request.coded_by(model)
    with writing.writing(output, force=force, coded_by=coded_by) as file, _bar() as advance:
        tally = stream.apply(model, request, source, file, advance=advance)
    return tally, _bytes_of(output)


def _to_folder(
    model: "StoredModel",
    request: "Request",
    source: Path,
    output: Path,
    where: int | str | None,
    force: bool,
) -> tuple["Tally", int]:
    from dimsweep.applying.parts import apply_to_parts

    coded_by = request.coded_by(model)
    with writing.writing_folder(output, force=force, coded_by=coded_by) as draft, _bar() as advance:
        tally = apply_to_parts(
            model, request, source, draft, where=where, note=say, advance=advance
        )
        return tally, _bytes_of(draft)


def _to_standard_output(
    model: "StoredModel", request: "Request", source: Path
) -> tuple["Tally", int]:
    """By way of a file, so that a pipe never gets the start of an output that then fails."""
    from dimsweep.applying import stream

    with tempfile.TemporaryFile() as file:
        with writing.explaining_errors(Path(tempfile.gettempdir())), _bar() as advance:
            tally = stream.apply(model, request, source, file, advance=advance)
            size = file.tell()
            file.seek(0)
        shutil.copyfileobj(file, sys.stdout.buffer)
    return tally, size


@contextmanager
def _bar() -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share that is done."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich import console, progress

    columns = progress.BarColumn(24), progress.TaskProgressColumn(), progress.TimeRemainingColumn()
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, refresh_per_second=5
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda share: bar.update(task, completed=share)


@contextmanager
def _interrupted_by_sigterm() -> Iterator[None]:
    """Otherwise the draft of the output, which may take gigabytes, would stay behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _bytes_of(path: Path) -> int:
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())
