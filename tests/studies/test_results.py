"""Tables from results whose answers are known."""

import numpy as np
import pytest
from scipy import stats

from hushfleet.studies.results import Results, Row, read_rows, write_rows
from hushfleet.studies.study import Study


@pytest.fixture
def results():
    study = Study(kind="resilience", scenario="taxi", arms={"slow": {}, "quick": {}}, k=[50], adapt_steps=400)
    curves = {
        ("slow", 0): [10] * 4,
        ("quick", 0): [10] * 4,
        ("slow", 50): [0, 2, 4, 6],
        ("quick", 50): [2, 6, 8, 8],
    }
    rows = [
        Row(arm, seed, "adapt", k, 0, 100 * (index + 1), utility * (1 + seed), 7.0, 8.0 * (1 + seed))
        for (arm, k), curve in curves.items()
        for seed in range(4)
        for index, utility in enumerate(curve)
    ]
    return Results(study, rows)


def test_tables_hold_the_figures_worked_by_hand(results):
    tables = {table.name: {row[0]: row[1:] for row in table.rows} for table in results.tables()}
    assert tables["c_k"]["slow"][0][:3] == pytest.approx([0.3] * 3)
    assert tables["c_k"]["quick"][0].value == pytest.approx(0.6)
    assert [cell.value for cell in tables["utility"]["quick"]] == [25, 15]
    assert [cell.value for cell in tables["gain"]["quick"]] == [0, 7.5]
    assert tables["recovery"]["quick"][0][:3] == (300, 300, 300)
    assert tables["recovery"]["slow"][0].note == "not reached; it ends at 75%"


def test_tables_and_curves_have_scipys_t_intervals(results):
    slow, quick = (results.values(arm, "adapt", 50)[:, 0] for arm in ("slow", "quick"))
    tables = {table.name: {row[0]: row[1:] for row in table.rows} for table in results.tables()}
    paired = stats.ttest_rel(quick.mean(axis=1), slow.mean(axis=1)).confidence_interval()
    assert tables["gain"]["quick"][1][1:3] == pytest.approx(paired)
    mean = stats.ttest_1samp(quick.mean(axis=1), 0).confidence_interval()
    assert tables["utility"]["quick"][1][1:3] == pytest.approx(mean)
    (curve,) = (each for each in results.curves() if (each.arm, each.k) == ("quick", 50))
    np.testing.assert_allclose([curve.low, curve.high], stats.ttest_1samp(quick, 0).confidence_interval())


def test_rows_survive_the_file_whatever_their_arms_are_called(tmp_path):
    rows = [Row(arm, 0, "run", 0.0, 0, 1, -1.5, 0.0) for arm in ("=1+1", "'quoted", 'a,"b"', "é", " @x", "")]
    write_rows(tmp_path / "r.csv", rows)
    assert read_rows(tmp_path / "r.csv") == rows
