"""Every command, world, learner and protocol as users call them, at the usual size and at ten times it.

python benchmarks/width.py [run train study plan python]

Times are from the start of the process to its end. Maps and seeds here are used for no tuning.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hushfleet import shipped
from hushfleet.config.registry import WORLDS

HUSHFLEET = str(Path(sys.executable).with_name("hushfleet"))
FLOOR = "\n".join("." * 150 if y % 4 < 2 else ("..." + "#" * 7) * 15 for y in range(102))
SEED = 4242
Case = tuple[str, list[str], list[str]]  # a label, and the command at each size


def sets(text: str) -> list[str]:
    return [f"--set={word}" for word in f"seed={SEED} {text}".split()]


def tiled(name: str) -> str:
    """The shipped map, 3 x 3 times, with the walls between the copies gone."""
    rows = shipped.locate("maps", name).read_text().replace("#", ".").split()
    Path(f"{name}.txt").write_text("\n".join(row * 3 for row in rows * 3))
    return f"map={name}.txt"


def crowds() -> dict[str, str]:
    return {
        "apples": f"agents=20 {tiled('apples')}",
        "cleanup": f"agents=50 {tiled('cleanup')}",
        "harvest": f"agents=50 {tiled('harvest')}",
        "spread": "agents=30 policy=blueprint",
        "taxi": "agents=30 passengers=30 size=22 policy=random",
        "warehouse": "agents=320 map=floor.txt",
    }


def runs() -> Iterator[Case]:
    Path("floor.txt").write_text(FLOOR)
    for world, crowd in crowds().items():
        for way in ("--no-ros", "ROS"):
            words = [HUSHFLEET, "run", world, *([way] if way != "ROS" else [])]
            yield (
                f"`run {world}`, {way}, 300 steps",
                *(
                    [*words, f"--out={world}{way}{size}", *sets(f"steps=300 {keys}")]
                    for size, keys in enumerate(("", crowd))
                ),
            )
        yield "`report` on that", *([HUSHFLEET, "report", f"{world}ROS{size}"] for size in range(2))


def fleets() -> Iterator[Case]:
    Path("floor.txt").write_text(FLOOR)
    run = [HUSHFLEET, "run", "--no-ros"]
    orders = ("", "agents=80 orders.rate=1.5")
    yield (
        "`run deliveries`, `--no-ros`, 300 steps",
        *([*run, "deliveries", *sets(f"steps=300 {keys}")] for keys in orders),
    )
    silent = ("", "agents=320 map=floor.txt")
    yield (
        "`run warehouse`, `protocol=none`, 300 steps",
        *([*run, "warehouse", *sets(f"steps=300 protocol=none {keys}")] for keys in silent),
    )
    bases = "steps=10 slip=0 cell_size=0.5 base.profile=turtlebot3_burger"
    yield (
        "`run warehouse` on 4 bases, `--no-ros`, 10 steps",
        *([*run, "warehouse", f"--out=bases{n}", *sets(f"{bases} agents={n}")] for n in (4, 40)),
    )
    yield "`report` on that", *([HUSHFLEET, "report", f"bases{n}"] for n in (4, 40))
    yield "`key`", [HUSHFLEET, "key", "fleet.key"], []
    yield "`doctor`", [HUSHFLEET, "doctor"], []


def trainings() -> Iterator[Case]:
    taxi = [("taxi", 12_800, f"protocol={name}") for name in ("none", "mandatory", "surprise", "influence")]
    commons = [
        ("harvest-small", 6400, f"protocol={name}") for name in ("none", "emergent-self", "emergent-group")
    ]
    spread = [("spread", 32_000, keys) for keys in ("priors=true", "learning.recurrent=true")]
    for number, (name, steps, keys) in enumerate([*taxi, *commons, *spread, ("lone", 4800, "priors=true")]):
        yield (
            f"`train {name}`, `{keys}`, {steps:,} steps",
            *(
                [
                    HUSHFLEET,
                    "train",
                    name,
                    f"--out=train{number}x{size}",
                    *sets(f"learning.steps={size * steps} {keys}"),
                ]
                for size in (1, 10)
            ),
        )


def studies() -> Iterator[Case]:
    words = [HUSHFLEET, "study", "warehouse", *sets("steps=100 agents=16")]
    yield "`study warehouse`, 2 seeds", *([*words, f"--out=study{n}", f"--set=seeds={n}"] for n in (2, 20))
    yield "`report` on that", *([HUSHFLEET, "report", f"study{n}"] for n in (2, 20))


def plans() -> Iterator[Case]:
    side, random = 90, np.random.default_rng(SEED)
    free = (np.indices((side, side)) % 3 != 1).any(axis=0)
    rows = "\n".join("".join(row) for row in np.where(free, ".", "@"))
    Path("posts.map").write_text(f"type octile\nheight {side}\nwidth {side}\nmap\n{rows}\n")
    ends = np.hstack([random.permutation(np.argwhere(free))[:500] for _ in range(2)])
    Path("posts.scen").write_text(
        "".join(f"0 posts.map {side} {side} {a} {b} {c} {d} 1\n" for a, b, c, d in ends)
    )
    yield (
        "`plan`, 50 agents",
        *([HUSHFLEET, "plan", "posts.map", "posts.scen", f"--agents={n}"] for n in (50, 500)),
    )
    yield "`--help`", [HUSHFLEET, "--help"], []


def scripts() -> Iterator[Case]:
    view = "env = h.parallel_env('{}'); env.reset(seed=7)\nfor _ in range({}):\n"
    view += " env.agents or env.reset(); env.step(dict.fromkeys(env.agents, 1))"
    batch = "import numpy; envs = h.batch_env('{}', batch={}); envs.reset(seed=7)\nfor _ in range(100):\n"
    batch += " envs.step(numpy.ones(({}, envs.agents), int))"
    python = [sys.executable, "-c"]
    for world in WORLDS:
        yield (
            f"PettingZoo, {world}, 5,000 steps",
            *([*python, "import hushfleet as h; " + view.format(world, n)] for n in (5000, 50_000)),
        )
        yield (
            f"`batch_env`, {world}, 100 steps of 256",
            *([*python, "import hushfleet as h; " + batch.format(world, n, n)] for n in (256, 2560)),
        )


def timed(words: list[str]) -> str:
    if not words:
        return ""
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(words, stdout=log, stderr=log).pid, 0)
        log.seek(0)
        if status:
            return f"failed: {log.read().decode()[-300:].strip()}"
    return f"{time.perf_counter() - started:.2f} s, {usage.ru_maxrss // 1024} MiB"


def main() -> None:
    groups = {
        "run": runs,
        "fleet": fleets,
        "train": trainings,
        "study": studies,
        "plan": plans,
        "python": scripts,
    }
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        print("| Call | Usual | Ten times |\n|---|---|---|")
        for group in sys.argv[1:] or groups:
            for label, usual, large in groups[group]():
                print(f"| {label} | {timed(usual)} | {timed(large)} |", flush=True)


if __name__ == "__main__":
    main()
