import math
import subprocess
import sys

import numpy as np
import pytest

from hushfleet.errors import InputError
from hushfleet.maps import COMPASS, NO_VERTEX, Grid, load_map, parse_characters

MOVINGAI = "type octile\nheight 2\nwidth 3\nmap\n.@G\n..T\n"
FREE = [[True, False, True], [True, True, False]]


@pytest.mark.parametrize(
    "text",
    [
        MOVINGAI,
        MOVINGAI.replace("\n", "\r\n"),
        MOVINGAI.replace("\n", "  \n\n"),
        MOVINGAI.replace(" ", "\t"),
        MOVINGAI.upper(),
        MOVINGAI.lower().rstrip(),
        "\ufeff" + MOVINGAI,
        "type octile\nwidth 3\nheight 2\nmap\n.@.\n..@\n",
    ],
)
def test_a_movingai_map_reads_alike_however_it_was_saved(tmp_path, text):
    path = tmp_path / "small.MAP"
    path.write_bytes(text.encode())
    assert load_map(path).grid.free.tolist() == FREE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "truncated"),
        (MOVINGAI[:20], "truncated"),
        (MOVINGAI[:-2], "truncated"),
        (MOVINGAI[:-4], "promises 2 rows"),
        (MOVINGAI.replace("G", "?"), r"'\?' as at \(2, 0\)"),
        ("type octile\nheight 1\nwidth 1\nmap\n@\n", "0 free cells"),
    ],
)
def test_a_broken_movingai_map_is_refused_by_name(tmp_path, text, cause):
    path = tmp_path / "broken.map"
    path.write_text(text)
    with pytest.raises(InputError, match=f"broken.map.*{cause}"):
        load_map(path)


def test_text_grids_load_inline_and_from_files_and_keep_their_letters(tmp_path):
    text = "\n  .#A\n  b.@\n"
    (tmp_path / "floor.txt").write_text(text)
    assert load_map(text).grid.free.tolist() == load_map(tmp_path / "floor.txt").grid.free.tolist() == FREE
    assert parse_characters(text).tolist() == [[".", "#", "A"], ["b", ".", "@"]]
    assert len(load_map("..#.")) == 3


@pytest.mark.parametrize(
    ("source", "cause"),
    [("..\n.\n", "row 1 has 1 cells"), (". .\n...", "' '"), ("absent.map", "No such file"), (7, "not int")],
)
def test_other_bad_sources_are_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        load_map(source)


def test_slots_are_compass_directions():
    free = np.random.default_rng(0).random((6, 9)) > 0.3
    roadmap = load_map(Grid(free))
    vertex_of = {(x, y): vertex for vertex, (x, y) in enumerate(roadmap.cells.tolist())}
    assert set(vertex_of) == {(x, y) for y, x in np.argwhere(free).tolist()}
    for (x, y), vertex in vertex_of.items():
        assert roadmap.vertex((x, y)) == vertex
        expected = [vertex_of.get((x + dx, y + dy), NO_VERTEX) for dx, dy in COMPASS]
        assert roadmap.neighbours[vertex].tolist() == expected


def test_closing_cuts_lanes_but_keeps_the_numbering():
    roadmap = load_map("...\n...")
    closed = roadmap.closing([1, 5])
    assert [sorted(set(row) - {NO_VERTEX}) for row in closed.neighbours.tolist()] == [
        [3],
        [],
        [],
        [0, 4],
        [3],
        [],
    ]
    assert np.flatnonzero(closed.closed).tolist() == [1, 5]
    assert not roadmap.closed.any() and 1 in roadmap.neighbours


def test_the_top_row_is_farthest_up_the_map_frame():
    assert load_map(".#\n#.", cell_size=2).xy.tolist() == [[1, 3], [3, 1]]
    turned = Grid(np.ones((2, 3), bool), 0.5, (10, 20, math.pi / 2))
    assert turned.to_metres((2, 1)) == pytest.approx((9.75, 21.25))
    cells = np.argwhere(turned.free)[:, ::-1]
    assert (turned.to_cells(turned.to_metres(cells)) == cells).all()


@pytest.mark.parametrize("cell_size", [0.05, 0.1, 0.13, 0.3])
def test_a_coarse_cell_is_free_exactly_when_all_under_it_is(cell_size):
    fine = Grid(np.random.default_rng(1).random((31, 40)) > 0.03, 0.05, (-1, 2, 0.4))
    coarse = fine.coarsened(cell_size)
    spread = np.linspace(-0.499, 0.499, 13)
    samples = np.stack(np.meshgrid(spread, spread), axis=-1).reshape(-1, 2)
    for y, x in np.ndindex(coarse.free.shape):
        under = fine.to_cells(coarse.to_metres(np.add(samples, (x, y))))
        assert coarse.free[y, x] == fine.free[under[:, 1], under[:, 0]].all()


def test_importing_maps_loads_no_heavy_library():
    code = "import sys, hushfleet.maps; print({'numba', 'networkx', 'scipy', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
