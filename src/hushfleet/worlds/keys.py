"""Parts that several worlds' scenarios share."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from hushfleet.config.scenario import Scenario

EpisodeSteps = Annotated[int, Field(ge=1, le=2**31 - 1)]


def unused(key: str, reason: str) -> Any:
    """A validator that refuses anything but the default, for a key that means nothing in a world."""

    def refuse(value: Any) -> Any:
        if value != Scenario.model_fields[key].default:
            raise ValueError(f"{reason}; leave this key out")
        return value

    return field_validator(key)(refuse)
