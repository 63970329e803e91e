"""Train, evaluate and export object detectors."""

from __future__ import annotations

import argparse
import contextlib
import difflib
import importlib
import io
import sys
from collections.abc import Sequence

import object_detection
from object_detection.cli import output, startup
from object_detection.core.exits import BAD_INPUT, exit_status

# Each is a module of this package with a docstring, `add_arguments(parser)` and `run(args)`,
# which returns an exit status or None. `--help` lists them in this order.
COMMANDS = (
    "demo",
    "models",
    "convert",
    "check",
    "init",
    "train",
    "evaluate",
    "compare",
    "predict",
    "export",
    "benchmark",
    "serve",
    "doctor",
)  # fmt: skip


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command. Returns 0 when done, 2 if the input is at fault, and 1 otherwise."""
    args = _parse(list(sys.argv[1:] if argv is None else argv))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A class name that the console cannot show must not end a run.
        sys.stdout.reconfigure(errors="backslashreplace")
    startup.prepare_tensorflow(quiet=not args.verbose)
    with output.json_only() if args.json else contextlib.nullcontext():
        return exit_status(lambda: args.run(args))


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="object-detection",
        description=__doc__,
        epilog="Run `object-detection COMMAND --help` for a command's options.",
    )
    parser.add_argument("--version", action="version", version=object_detection.__version__)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    word = argv[0] if argv else ""
    # Importing only the command that runs keeps the quick ones quick.
    for name in [word] if word in COMMANDS else COMMANDS:
        add_command(commands, name)
    if not argv:
        parser.print_help(sys.stderr)
        parser.exit(BAD_INPUT)
    if word not in COMMANDS and (nearest := difflib.get_close_matches(word, COMMANDS, n=1)):
        parser.error(f"there is no command {word!r}. Did you mean {nearest[0]!r}?")
    return parser.parse_args(argv)


def add_command(commands: argparse._SubParsersAction, name: str) -> None:
    module = importlib.import_module(f"{__package__}.{name}")
    description = module.__doc__ or ""
    parser = commands.add_parser(
        name,
        help=description.partition("\n")[0].replace("%", "%%"),
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # An abbreviation in a script would break when a flag is added.
    )
    module.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print only JSON, one object a line")
    parser.add_argument("--verbose", action="store_true", help="show TensorFlow's own messages")
    parser.set_defaults(run=module.run)


if __name__ == "__main__":
    sys.exit(main())
