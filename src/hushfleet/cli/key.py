"""`hushfleet key`"""

from pathlib import Path
from typing import Annotated

import typer


def key(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that does not exist yet.")],
) -> None:
    """Make a fleet's key, in a file that only you can read."""
    from hushfleet.radio.keys import write_key

    write_key(file)
    print(f"Copy {file} to every robot and the station, and to nobody else: it can arm them.")
