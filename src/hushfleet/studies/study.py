"""The typed study, and reading one from its file or shipped name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, JsonValue, model_validator

from hushfleet import shipped
from hushfleet.config.loading import dotted, read_document, with_full_paths
from hushfleet.config.scenario import Word
from hushfleet.config.settings import Settings, check
from hushfleet.errors import InputError
from hushfleet.files import full_path

FORMAT_VERSION = 1
# Scenario keys, dotted as for --set
Overrides = Annotated[dict[str, JsonValue], AfterValidator(lambda keys: dotted(keys, "keys"))]


class Study(Settings):
    """docs/studies.md explains the three kinds."""

    version: int = Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    name: str = Field("", max_length=200)
    kind: Annotated[Literal["resilience", "training", "runs"], Word]
    scenario: str
    seeds: int = Field(10, ge=1, le=10_000)
    set: Overrides = Field({})
    arms: dict[str, Overrides] = Field(min_length=1, max_length=100)  # the first is the baseline
    per_steps: int = Field(1000, ge=1)  # utility and bytes are given for this many steps of one world

    k: list[Annotated[float, Field(gt=0)]] = Field([], max_length=100)
    samples: int = Field(1, ge=1, le=1000)  # perturbed worlds for each seed and K
    perturbation: Overrides = Field({"kind": "mixed"})
    adapt: Overrides = Field({})  # keys that hold once the first training is over
    settle_steps: int = Field(0, ge=0)  # each arm learns under its own protocol before the perturbation
    adapt_steps: int = Field(0, ge=0)
    own_training: list[str] = Field([])  # arms that train a first team of their own, under their own keys
    retraining: list[str] = Field([])  # arms that train a new team in each perturbed world

    @model_validator(mode="after")
    def _keys_suit_the_kind(self) -> Self:
        if self.kind == "resilience" and not (self.k and self.adapt_steps):
            raise ValueError("a resilience study needs `k` and `adapt_steps`")
        if self.kind != "resilience" and (self.k or self.adapt or self.adapt_steps or self.settle_steps):
            raise ValueError("only a resilience study takes `k`, `adapt`, `settle_steps` and `adapt_steps`")
        for key in ("own_training", "retraining"):
            if getattr(self, key) and self.kind != "resilience":
                raise ValueError(f"only a resilience study takes `{key}`")
            if unknown := set(getattr(self, key)) - self.arms.keys():
                raise ValueError(f"{key}: there is no arm `{min(unknown)}`")
        if len(set(self.k)) < len(self.k) or "" in self.arms:
            raise ValueError("give each `k` once, and each arm a name")
        return self


def load_study(source: str | Path, overrides: Mapping[str, Any] | None = None) -> Study:
    """An override that is not one of the study's own keys is a scenario key, for every arm."""
    path, values = read_document(source, "studies", FORMAT_VERSION)
    study = _with_full_paths(check(Study, values, str(source)).model_dump(), path.parent)
    for key, value in (overrides or {}).items():
        section, _, rest = key.partition(".")
        if section not in Study.model_fields:
            section, rest = "set", key
        if rest and not isinstance(study[section], dict):
            raise InputError(f"{source}: `{section}` has no keys of its own; set `{section}` as a whole")
        study[section] = study[section] | {rest: value} if rest else value
    return check(
        Study, _with_full_paths(check(Study, study, str(source)).model_dump(), Path.cwd()), str(source)
    )


def _with_full_paths(study: dict[str, Any], folder: Path) -> dict[str, Any]:
    if study["scenario"].lower() not in shipped.catalogue("scenarios"):
        study["scenario"] = str(full_path(study["scenario"], folder))
    for overrides in (study["set"], study["adapt"], *study["arms"].values()):
        with_full_paths(overrides, folder)
    return study
