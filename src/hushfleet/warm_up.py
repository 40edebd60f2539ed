"""`python -m hushfleet.warm_up` compiles every kernel now, so that no later command waits for it."""

from concurrent.futures import ProcessPoolExecutor

from hushfleet import planning, shipped, worlds
from hushfleet.loading import load_scenario
from hushfleet.running import make_team


def main() -> None:
    with ProcessPoolExecutor(2) as pool:
        for job in [pool.submit(planning.warm_up), pool.submit(worlds.warm_up)]:
            job.result()
    for name in shipped.catalogue("scenarios"):
        next(make_team(load_scenario(name)).turns())
    for _ in make_team(load_scenario("warehouse", {"steps": 300})).turns():
        pass  # long enough for a robot to need a detour


if __name__ == "__main__":
    main()
