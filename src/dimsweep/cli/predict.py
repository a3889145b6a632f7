"""`dimsweep predict`."""

from dimsweep.cli.applying import apply, parser_for, say
from dimsweep.wording import counted


def main(arguments: list[str]) -> int:
    parser = parser_for("predict", "Label new data, or its codes, with a stored model.")
    parser.add_argument("--probabilities", action="store_true", help="add a column for each class")
    options = parser.parse_intermixed_args(arguments)
    from dimsweep.applying.products import Product

    tally = apply(options, Product.PROBABILITIES if options.probabilities else Product.LABELS).tally
    if tally.hits:  # if there are none, the input names its classes in some other way
        say(f"{tally.hits:,} of {tally.labelled:,} predictions match the input's labels.")
    if options.output:
        say(f"Wrote {counted(tally.rows, 'row')} to {options.output}.")
    return 0
