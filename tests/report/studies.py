"""Study folders with made-up results, whose tables are known by construction."""

import json

import numpy as np

from hushfleet.studies.results import RESULTS, STUDY, Row, write_rows

UTILITY = 120.0


def made_up_study(folder, kept, seeds=4, planned=4, ks=(50, 150), noise=0.0):
    """In every perturbed world, each arm keeps its share in `kept`. The nth arm sends 100 n^2 bytes."""
    rng, rows = np.random.default_rng(0), []
    keys = {"kind": "resilience", "k": ks, "adapt_steps": 500} if ks else {"kind": "runs"}
    study = keys | {
        "name": next(iter(kept)),
        "scenario": "taxi",
        "seeds": planned,
        "arms": {arm: {} for arm in kept},
    }
    for seed in range(seeds):
        for number, (arm, share) in enumerate(kept.items()):
            stages = [("adapt", 0, 1), *(("adapt", k, share) for k in ks)] if ks else [("run", 0, share)]
            rows += [
                Row(arm, seed, phase, k, 0, step, UTILITY * level + rng.normal(0, noise), 100 * number**2)
                for phase, k, level in stages
                for step in range(100, 600, 100)
            ]
    folder.mkdir(exist_ok=True)
    (folder / STUDY).write_text(json.dumps(study))
    write_rows(folder / RESULTS, rows)
    return folder
