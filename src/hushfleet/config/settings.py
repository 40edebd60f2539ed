"""The base of everything that users configure, and how its errors are worded."""

from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from hushfleet.errors import InputError

Word = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Share = Annotated[float, Field(ge=0, le=1)]


def suggestion(word: str, choices: list[str]) -> str:
    """The end of an error message about a word that is not one of the choices."""
    close = get_close_matches(word.lower(), choices, n=1)
    return f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(sorted(choices))}"


class Settings(BaseModel):
    """Frozen, finite values under known keys, in any letter case."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        known: dict[str, Any] = {}
        for key, value in values.items():
            name = str(key).lower()
            if name not in cls.model_fields:
                raise ValueError(f"unknown key `{key}`; {suggestion(name, list(cls.model_fields))}")
            if name in known:
                raise ValueError(f"`{name}` is given twice; keep one")
            field = cls.model_fields[name]
            if isinstance(value, bool) and field.annotation is not bool:
                raise ValueError(f"{name}: this key does not take true or false")
            unset = field.default is None and isinstance(value, str) and value.lower() == "none"
            known[name] = None if unset else value
        return known


def check[Checked: Settings](kind: type[Checked], values: Any, source: str) -> Checked:
    """Validate values, or raise one message that names the source, the key and the mend."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        # pydantic adds the member of a union that it tried, which is no key.
        key = ".".join(str(part) for part in first["loc"] if part not in ("str", "int"))
        if first["type"] == "value_error":
            cause = str(first["ctx"]["error"])
        elif first["type"] == "missing":
            cause = "this key is required"
        else:
            cause = f"{first['msg'][0].lower()}{first['msg'][1:]}, not {str(first['input'])[:60]!r}"
        raise InputError(f"{source}: {key}: {cause}" if key else f"{source}: {cause}") from None
