"""`python -m hushfleet.warm_up` compiles every kernel now, so that no later command waits for it."""

from concurrent.futures import ProcessPoolExecutor

from hushfleet import planning, shipped, worlds
from hushfleet.loading import load_scenario
from hushfleet.team.loop import Team


def main() -> None:
    with ProcessPoolExecutor(2) as pool:
        for job in [pool.submit(planning.warm_up), pool.submit(worlds.warm_up)]:
            job.result()
    for name in shipped.catalogue("scenarios"):
        for _ in Team(load_scenario(name, {"steps": 3})).turns():
            pass


if __name__ == "__main__":
    main()
