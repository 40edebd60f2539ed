"""CDR for the two standard messages that hold long lists of points.

A general serialiser visits every point in Python, which on harvest takes as long as the step itself: 300 us
against 27 us here. Jazzy, Kilted and Lyrical share these layouts, and bags hold their own definitions.
"""

import struct
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

FRAME = "map"
SPHERE_LIST, CUBE_LIST, LINE_LIST = 7, 6, 5

_LITTLE_ENDIAN_CDR = b"\x00\x01\x00\x00"
_ADD, _DELETE = 0, 2
_UNMOVED = (0.0,) * 6 + (1.0,)
_FRAME = FRAME.encode() + b"\0"
_POSE_STAMPED = np.dtype(
    [("time", "<u4", 2), ("frame_length", "<u4"), ("frame", "S4"), ("pose", "<f8", len(_UNMOVED))]
)


class PointList(NamedTuple):
    """One marker."""

    name: str
    shape: int
    size: float
    points: np.ndarray  # [n, 2]
    colours: np.ndarray  # float32 RGBA: [4] for all points, or [n, 4]


class _Message(bytearray):
    def numbers(self, layout: str, *values: float) -> None:
        """The first is aligned here; the layout must keep the others aligned."""
        self.align(8 if layout[0] == "d" else 4)
        self += struct.pack("<" + layout, *values)

    def text(self, text: str) -> None:
        self.numbers("I", len(text) + 1)
        self += text.encode("ascii") + b"\0"

    def header(self, nanoseconds: int) -> None:
        self.numbers("iI", *divmod(nanoseconds, 10**9))
        self.text(FRAME)

    def align(self, size: int) -> None:
        self += bytes(-len(self) % size)


def marker_array(markers: list[PointList], nanoseconds: int) -> bytes:
    out, stamp = _Message(struct.pack("<I", len(markers))), struct.pack("<iI", *divmod(nanoseconds, 10**9))
    for name, shape, size, points, colours in markers:
        spatial = np.zeros((len(points), 3), "<f8")
        spatial[:, :2] = points
        shared = colours.ndim == 1
        out.align(4)
        out += stamp
        colour = tuple(colours.tolist()) if shared else (1.0,) * 4
        out += _before_points(len(out) % 8, name, shape, size, colour, len(points))
        out += spatial.tobytes()
        out += struct.pack("<I", 0 if shared else len(colours))
        out += b"" if shared else colours.astype("<f4", copy=False).tobytes()
        out += _after_colours()
    return _LITTLE_ENDIAN_CDR + out


@lru_cache(maxsize=1024)
def _before_points(offset: int, name: str, shape: int, size: float, colour: tuple, count: int) -> bytes:
    """A marker from after its stamp up to its first point. Its padding depends on where it begins."""
    out = _Message(offset)
    out.text(FRAME)
    out.text(name)
    out.numbers("iii", 0, shape, _ADD if count else _DELETE)
    out.numbers("d" * 10, *_UNMOVED, size, size, size)
    out.numbers("ffffiI?", *colour, 0, 0, False)  # then lifetime and frame_locked
    out.numbers("I", count)
    out.align(8 if count else 4)
    return bytes(out[offset:])


@cache
def _after_colours() -> bytes:
    """The rest of a marker, which is all empty."""
    out = _Message()
    out.text("")  # texture_resource
    out.header(0)  # texture, then its format and data
    out.text("")
    out.numbers("II", 0, 0)  # the second is uv_coordinates
    for _ in ("text", "mesh_resource", "mesh_file.filename"):
        out.text("")
    out.numbers("I?", 0, False)  # mesh_file.data and mesh_use_embedded_materials
    return bytes(out)


def path(points: np.ndarray, first_ns: int, step_ns: int) -> bytes:
    """A pose for each point [n, 2], one step after another."""
    poses = np.zeros(len(points), _POSE_STAMPED)
    poses["time"][:, 0], poses["time"][:, 1] = np.divmod(
        first_ns + step_ns * np.arange(len(points), dtype=np.int64), 10**9
    )
    poses["frame_length"], poses["frame"], poses["pose"] = len(_FRAME), _FRAME, _UNMOVED
    poses["pose"][:, :2] = points
    out = _Message()
    out.header(first_ns)
    out.numbers("I", len(points))
    if len(points):
        # Only the first pose needs padding after its header; every later one then falls into place.
        packed, header_size = poses.tobytes(), _POSE_STAMPED.itemsize - 8 * len(_UNMOVED)
        out += packed[:header_size]
        out.align(8)
        out += packed[header_size:]
    return _LITTLE_ENDIAN_CDR + out
