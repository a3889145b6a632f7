"""`dimsweep transform`."""

from dimsweep.cli.applying import Applied, apply, parser_for, say
from dimsweep.wording import counted


def main(arguments: list[str]) -> int:
    parser = parser_for("transform", "Compress new data with a stored model, or undo that.")
    forms = parser.add_mutually_exclusive_group().add_argument
    forms("--reconstruct", action="store_true", help="write the rows rebuilt from their codes")
    forms("--numbers", action="store_true", help="write rounded codes as numbers, not packed")
    options = parser.parse_intermixed_args(arguments)
    from dimsweep.applying.products import Product

    product = Product.NUMBERS if options.numbers else Product.CODES
    applied = apply(options, Product.RECONSTRUCTIONS if options.reconstruct else product)
    compresses = not (options.reconstruct or applied.request.from_codes)
    if options.output:
        sizes = f": {_sizes(applied)}" if compresses else ""
        say(f"Wrote {counted(applied.tally.rows, 'row')} to {options.output}{sizes}.")
    if compresses:
        for caution in _cautions(applied, packs=applied.model.rounds and not options.numbers):
            say(caution)
    return 0


def _sizes(applied: Applied) -> str:
    before, after = applied.input_bytes, applied.output_bytes
    return f"{_size(after)}, from {_size(before)}"


def _cautions(applied: Applied, *, packs: bool) -> list[str]:
    model, cautions = applied.model, []
    keeps_all = model.k >= model.front.schema.width and not packs
    if keeps_all:
        cautions.append(
            f"This model does not compress: it keeps {counted(model.k, 'number')} for the "
            f"{counted(model.front.schema.width, 'column')} of its input."
        )
    if applied.output_bytes < applied.input_bytes:
        return cautions
    code_bytes = model.code_bytes if packs else 4 * model.k
    if model.rounds and not packs:
        cure = "Without --numbers, its codes are packed."
    elif code_bytes * applied.tally.rows < applied.input_bytes and applied.request.suffix != ".npy":
        cure = f"A code takes {counted(code_bytes, 'byte')}, and an .npy file holds little else."
    else:
        cure = f"A code takes {counted(code_bytes, 'byte')}. Try a smaller k, or code_bits."
    return [*cautions, f"The output is no smaller than the input ({_sizes(applied)}). {cure}"]


def _size(count: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if count < 999.5:
            return f"{count:.3g} {unit}"
        count /= 1000
    return f"{count:,.1f} GB"
