"""Bags and studies as pages, tables, figures and animations. None of it needs ROS."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def read_tables(*paths: str | Path, namespace: str | None = None) -> dict[str, pd.DataFrame]:
    """The tidy tables of a run's folder, a bag, or several bags of one run.

    They are named `run`, `steps`, `robots`, `broadcasts` and `perturbations`.
    """
    from hushfleet.bags.reader import read_run
    from hushfleet.report.tables import tables_of

    return tables_of(read_run(*paths, namespace=namespace))
