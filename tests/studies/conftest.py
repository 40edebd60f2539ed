import pytest

from hushfleet.studies.running import run_study
from hushfleet.studies.study import load_study

TINY = """
kind: resilience
scenario: taxi
seeds: 2
set:
  {agents: 2, protocol: none, episode_steps: 20,
   learning.steps: 400, learning.worlds: 2, learning.hidden: [8], learning.batch: 8}
settle_steps: 400
adapt_steps: 400
k: [200]
arms:
  "=none": {}
  mandatory: {protocol: mandatory}
"""


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A study's file, and the folder of an uninterrupted run of it."""
    folder = tmp_path_factory.mktemp("tiny")
    (folder / "tiny.yaml").write_text(TINY)
    run_study(load_study(folder / "tiny.yaml"), folder / "whole", workers=1)
    return folder / "tiny.yaml", folder / "whole"
