"""Filling in a template as one page that loads nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from hushfleet.report import text
from hushfleet.report.output import SIGNATURE

ASSETS = Path(__file__).parent / "assets"


def render_page(
    template: str, scripts: Sequence[str] = (), styles: Sequence[str] = (), **values: Any
) -> bytes:
    """Values are escaped. The scripts are joined into one module, the only code that the page may run."""
    environment = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=text.number, counted=text.counted)
    script = _joined(scripts)
    page = environment.get_template(template).render(
        signature=SIGNATURE,
        style=Markup(_joined(["style.css", *styles])),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **values,
    )
    return page.encode(errors="replace")


def _joined(names: Sequence[str]) -> str:
    return "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in names)
