"""From a `hushfleet_msgs/srv/Perturb` request to a checked perturbation."""

from typing import Any

from hushfleet.config.perturbation import Perturbation
from hushfleet.config.settings import check
from hushfleet.errors import InputError


def perturbation_from(request: Any) -> Perturbation:
    """Raises InputError if the request is malformed."""
    message, blank = request.perturbation, type(request.perturbation)()
    values = {
        name: getattr(message, name)
        for name in message.get_fields_and_field_types()
        if getattr(message, name) != getattr(blank, name) or name == "kind"
    }
    for name in {"cells", "to"} & set(values):
        flat = list(values[name])
        if len(flat) % 2:
            raise InputError(f"request: {name}: give pairs x, y, not {len(flat)} numbers")
        values[name] = list(zip(flat[::2], flat[1::2], strict=True))
    if message.kind.strip().lower() == "reward":
        values["amount"] = message.amount
    return check(Perturbation, values, "request")
