import numpy as np
import pytest

from hushfleet.maps import Grid
from hushfleet.messages.records import Item, Scene
from hushfleet.worlds import colours
from hushfleet.worlds.render import ROBOT_COLOURS, render


def one_item(kind, robot, item):
    points = np.array([robot, item], np.float32)
    return Scene(points[0], item_kinds=np.array([kind], np.uint8), item_positions=points[1], robot_size=0.4)


@pytest.mark.parametrize("origin", [(0, 0, 0), (3, -2, 1.0)])
def test_things_are_drawn_in_their_cells(origin):
    grid = Grid(np.array([[True, False, True], [True, True, True]]), 0.5, origin)
    picture = render(one_item(Item.APPLE, *grid.to_metres([(0, 0), (2, 1)])), grid, pixels=60)
    assert [[tuple(pixel) for pixel in row] for row in picture[10::20, 10::20].tolist()] == [
        [ROBOT_COLOURS[0], colours.GREY, colours.WHITE],
        [colours.WHITE, colours.WHITE, colours.GREEN],
    ]


def test_every_kind_of_item_looks_different():
    pictures = [render(one_item(kind, (0, 0), (1, 1)), bounds=(-1, -1, 2, 2), pixels=90) for kind in Item]
    assert len({picture.tobytes() for picture in pictures}) == len(Item)
    assert all((picture[:45, 45:] != 255).any() for picture in pictures)


def test_missing_goals_and_headings_are_skipped():
    scene = Scene(np.zeros(2, np.float32))
    plain = render(scene)
    scene.goals, scene.headings = np.full(2, np.nan, np.float32), np.full(1, np.nan, np.float32)
    assert np.array_equal(render(scene), plain)
