"""A change to a world, as a scenario or the ROS service states it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, model_validator

from hushfleet.config.settings import Settings, Word, suggestion

MAX_PLACES = 100_000
Cells = Annotated[list[tuple[int, int]], Field(max_length=MAX_PLACES)]
Measure = Literal["share", "edits", "song"]

# The ways to state each kind: the keys that it needs, with a `?` on those that it can do without.
# Wherever `cells` stands, `vertices` may stand instead.
_SAMPLED = "k measure? seed? every?"
FORMS = {
    "wall": ("cells", _SAMPLED),
    "open": ("cells",),
    "transition": ("cells action becomes? probability?",),
    "reward": ("cells action amount",),
    "start": ("cells", _SAMPLED),
    "river": ("cells to", _SAMPLED),
    "move": ("cells to", _SAMPLED),
    "remove": ("cells", "count", _SAMPLED),
    "mixed": (_SAMPLED,),
    "actions": ("k seed? every?",),
    "rewards": ("k seed? every?",),
    "observations": ("k seed? every?",),
    "options": ("options k? seed?",),
    "hook": ("hook k seed?",),
    "closures": ("rate duration cells? seed?",),
    "breakdown": ("robot duration?",),
}


class Perturbation(Settings):
    """It fires once both `step` and `episode` are reached. docs/perturbations.md explains each kind."""

    kind: Annotated[str, Word]
    step: int = Field(0, ge=0)
    episode: int = Field(0, ge=0)
    every: int | None = Field(None, ge=1)  # episodes between draws: t_pert

    cells: Cells = Field([])
    vertices: list[str | int | dict[str, float]] = Field([], max_length=MAX_PLACES)  # labels, or points
    to: Cells = Field([])

    k: float | None = Field(None, gt=0)
    measure: Annotated[Measure, Word] = "share"
    seed: int | None = Field(None, ge=0)  # of the draws; by default they follow the scenario's seed

    action: int | None = Field(None, ge=0)
    becomes: int = Field(-1, ge=-1)  # by default, the action does nothing
    probability: float = Field(1.0, gt=0, le=1)
    amount: float | None = Field(None, ge=-1e9, le=1e9)
    count: int | None = Field(None, ge=1)
    robot: int | None = Field(None, ge=0)
    rate: float | None = Field(None, gt=0, le=10)  # closures a step
    duration: int | None = Field(None, ge=1)  # steps
    options: dict[str, JsonValue] = Field({})  # for the factory of a user's own world
    hook: str | None = None  # `module:function`, which only a simulator imports

    @model_validator(mode="after")
    def _has_the_keys_of_its_kind(self) -> Self:
        if self.kind not in FORMS:
            raise ValueError(f"kind: there is no `{self.kind}`; {suggestion(self.kind, list(FORMS))}")
        if self.cells and self.vertices:
            raise ValueError("give `cells` on a grid or `vertices` on a lane graph, not both")
        stated = self.model_dump(exclude_defaults=True, exclude={"kind", "step", "episode"})
        given = {"cells" if key == "vertices" else key for key in stated}
        forms = [form.split() for form in FORMS[self.kind]]
        if not any(
            {key for key in keys if "?" not in key} <= given <= {key.rstrip("?") for key in keys}
            for keys in forms
        ):
            ways = "; or ".join(", ".join(keys).replace("?", " (optional)") for keys in forms)
            raise ValueError(
                f"`{self.kind}` takes {ways}; it was given {', '.join(stated) or 'none of them'}"
            )
        if self.to and len(self.to) != len(self.places):
            raise ValueError(f"`to` needs one cell for each of the {len(self.places)} in `cells`")
        return self

    @property
    def places(self) -> list[Any]:
        return [*self.cells, *self.vertices]
