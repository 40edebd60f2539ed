"""What a report of a long run costs: time, memory and the size of its page.

python benchmarks/report.py [--bag PATH] [--set KEY=VALUE]...
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HUSHFLEET = Path(sys.executable).with_name("hushfleet")


def measure(*words: object) -> tuple[dict, str]:
    """A command's figures, and its cost in words, start-up included."""
    started = time.perf_counter()
    with subprocess.Popen([HUSHFLEET, *map(str, words), "--json"], stdout=subprocess.PIPE) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"hushfleet {words[0]} failed")
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return json.loads(printed), f"{seconds:.1f} s, {cpu:.1f} CPU s, {usage.ru_maxrss / 1024:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bag", type=Path, help="report on this, in place of a new warehouse run")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bag, page = given.bag or Path(scratch, "run"), Path(scratch, "report.html")
        if not given.bag:
            keys = [f"--set={each}" for each in ("agents=32", "steps=10000", *given.set)]
            print(f"run     {measure('run', 'warehouse', '--no-ros', '--out', bag, *keys)[1]}")
        figures, cost = measure("report", bag, "--out", page)
        size = sum(file.stat().st_size for file in (bag.rglob("*") if bag.is_dir() else [bag]))
        print(f"bag     {figures['steps']:,} steps, {figures['messages']:,} broadcasts, {size / 1e6:.1f} MB")
        print(f"report  {cost}, a page of {page.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
