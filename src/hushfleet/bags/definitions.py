"""Reading a message by the definition that its bag holds, which may be another release's or another ROS's."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore

from hushfleet.messages.cdr import typestore

type Conversion = Callable[[bytes], bytes]


def unchanged(data: bytes) -> bytes:
    return data


@lru_cache(maxsize=64)
def conversion(name: str, definition: str) -> Conversion:
    """From CDR by that definition to CDR by today's. Fields go by name, and new ones are zero or empty."""
    ours = typestore()
    if not definition or definition == ours.generate_msgdef(name, ros_version=2)[0]:
        return unchanged
    try:
        stored = get_types_from_msg(definition, name)
        if all(ours.fielddefs.get(kind, ((), None))[1] == fields for kind, (_, fields) in stored.items()):
            return unchanged
        theirs = get_typestore(Stores.EMPTY)
        theirs.register(stored)
    except TypesysError as error:
        raise ValueError(f"the definition of {name} is damaged") from error

    def convert(data: bytes) -> bytes:
        try:
            return bytes(ours.serialize_cdr(_message(name, theirs.deserialize_cdr(data, name)), name))
        except SerdeError:
            return b""  # the reader counts it as malformed

    return convert


def _message(name: str, stored: Any) -> Any:
    store = typestore()
    return store.types[name](
        *(_value(kind, getattr(stored, field, None)) for field, kind in store.fielddefs[name][1])
    )


def _value(kind: Any, stored: Any) -> Any:
    node, detail = kind
    if node == Nodetype.NAME:
        return _message(detail, stored)
    if node == Nodetype.BASE:
        return stored if stored is not None else "" if detail[0] == "string" else 0
    element, length = detail
    items = stored if stored is not None else [_value(element, None)] * length * (node == Nodetype.ARRAY)
    if element[0] == Nodetype.BASE and element[1][0] != "string":
        return np.asarray(items, "uint8" if element[1][0] in ("byte", "char") else element[1][0])
    return [_value(element, item) for item in items]
