"""The scenarios, maps and policies that come with Hushfleet, found by name."""

from pathlib import Path

FOLDER = Path(__file__).parent


def catalogue(kind: str) -> dict[str, Path]:
    """The shipped `scenarios`, `maps`, `bases` or `policies`."""
    return {path.stem: path for path in sorted((FOLDER / kind).glob("*.*"))}


def locate(kind: str, name: str) -> Path:
    """The shipped file of that name, or else the name as a path."""
    return catalogue(kind).get(name.lower(), Path(name))
