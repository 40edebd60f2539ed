"""The `hushfleet` command. Each subcommand imports what it needs only when it runs."""

import gc
import os
import signal
import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from hushfleet.errors import InputError, RunError

app = typer.Typer(
    help="Robot teams that keep working when the world changes and the radio is scarce.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
# A command is a module of this package with a function, or a group of commands, of the same name.
for module in iter_modules(__path__):
    command = getattr(import_module(f"{__name__}.{module.name}"), module.name, None)
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=module.name)
    elif command:
        app.command()(command)


@app.callback()
def _group() -> None:
    # SIGTERM unwinds as Ctrl-C does, so that bags close and child processes end.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))


def main() -> None:
    """The one place where errors become messages and exit codes."""
    # Hushfleet's arrays are small, and a run is many processes: thread pools would only spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    gc.set_threshold(20_000)  # importing numba or torch makes many objects, and no garbage
    try:
        app()
    except (InputError, RunError, OSError) as error:
        print(f"hushfleet: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()  # or the exit would spend a second in collecting them
