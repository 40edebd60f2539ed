"""Records to and from CDR, the bytes that DDS carries and bags hold.

Nodes publish and take these bytes on typed topics. That spares rclpy's element-by-element array copies, and
lets a run without ROS write the very same bag.
"""

from dataclasses import is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, cast

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from hushfleet import shipped
from hushfleet.messages import belief, broadcast, records

# A wheel carries a copy of the message package; a checkout has it beside this one.
_PACKED = shipped.FOLDER / "hushfleet_msgs"
DEFINITIONS = _PACKED if _PACKED.is_dir() else Path(__file__).parents[2] / "hushfleet_msgs"

RECORD_TYPES = {
    kind: f"hushfleet_msgs/msg/{name}"
    for module in (records, broadcast, belief)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and is_dataclass(kind)
}


class Encoded(NamedTuple):
    """A message that is CDR already."""

    kind: type
    data: bytes


@cache
def typestore() -> Typestore:
    """The standard types, and Hushfleet's, which decode to the core's own records."""
    store = get_typestore(Stores.ROS2_LYRICAL)
    definitions = {}
    for kind, name in RECORD_TYPES.items():
        text = (DEFINITIONS / "msg" / f"{kind.__name__}.msg").read_text(encoding="utf-8")
        definitions.update(get_types_from_msg(text, name))
    store.register(definitions)
    store.types.update({name: cast(Any, kind) for kind, name in RECORD_TYPES.items()})
    return store


def type_name(kind: Any) -> str:
    return RECORD_TYPES.get(kind) or kind.__msgtype__


def encode(message: Any) -> bytes:
    """Serialise a record, or a standard message built from the typestore's classes."""
    if isinstance(message, Encoded):
        return message.data
    return bytes(typestore().serialize_cdr(message, type_name(type(message))))


def decode[Record](data: bytes | memoryview, kind: type[Record]) -> Record:
    """The record's arrays are read-only views of the data."""
    return cast(Record, typestore().deserialize_cdr(data, type_name(kind)))
