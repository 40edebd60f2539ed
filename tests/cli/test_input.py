"""Scenarios as people write them, and what is said about wrong ones."""

import subprocess
import sys

import pytest
from commands import figures, hushfleet

from hushfleet import load_scenario, run, shipped
from hushfleet.config.loading import parse_assignments, scenario_text
from hushfleet.errors import InputError
from hushfleet.sim.lockstep_loop import LockstepLoop
from hushfleet.studies.jobs import jobs_of
from hushfleet.studies.study import load_study

CLEAN = "world: taxi\nagents: 2\nprotocol: mandatory\nchannel:\n  loss: 0.001\nmap: |\n  S..\n  .#.\n  ..S\n"
BILLION_LAUGHS = "world: warehouse\nstarts:\n- &a0 [1]\n" + "".join(
    f"- &a{level + 1} [{', '.join([f'*a{level}'] * 10)}]\n" for level in range(9)
)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        "\n\n# note\n" + CLEAN.replace("agents: 2\n", "agents:   2  \n\n"),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("world: taxi", "World: Taxi").replace("mandatory", "MANDATORY").replace("loss", "Loss"),
    ],
)
def test_a_scenario_as_people_save_it_is_the_clean_one(saved, tmp_path):
    for folder, text in (("a", CLEAN), ("b", saved)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "s.yaml").write_bytes(text.encode())
    assert load_scenario(tmp_path / "b/s.yaml") == load_scenario(tmp_path / "a/s.yaml")


def test_paths_are_relative_to_the_file_and_overrides_to_the_working_folder(tmp_path, monkeypatch):
    folder = tmp_path / "dépôt 2"
    folder.mkdir()
    (folder / "my town.txt").write_text("S.S\n")
    (folder / "s.yaml").write_text("world: taxi\nmap: my town.txt\n")
    monkeypatch.chdir(tmp_path)
    assert load_scenario("dépôt 2/s.yaml").map == str(folder / "my town.txt")
    assert load_scenario("taxi", parse_assignments(["map=dépôt 2/my town.txt"])).map == str(
        folder / "my town.txt"
    )


def test_a_nested_override_changes_only_the_keys_that_it_names(tmp_path):
    expected = load_scenario("spread", {"learning.steps": 5, "learning.worlds": 2, "map": None})
    assert expected.learning.algorithm == "qmix"
    assert (
        load_scenario("spread", parse_assignments(["Learning={Steps: 5, worlds: 2}", "map=none"])) == expected
    )
    (tmp_path / "s.yaml").write_text(
        "Name: x\nKind: Training\nScenario: Spread\nseeds: 1\n"
        "Set: {Learning: {steps: 5}}\narms: {a: {learning: {worlds: 2}}}"
    )
    assert jobs_of(load_study(tmp_path / "s.yaml"))[0].scenario == expected


def test_an_environments_own_options_keep_their_case(tmp_path):
    (tmp_path / "s.yaml").write_text("world: mpe2.simple_spread_v4:parallel_env\noptions: {N: 2}")
    assert load_scenario(tmp_path / "s.yaml", parse_assignments(["options.max_cycles=5"])).agents == 2
    assert load_scenario(tmp_path / "s.yaml", parse_assignments(["Options.N=4"])).agents == 4


@pytest.mark.parametrize("path", ["~nobody-at-all/a", "a\0", "a" * 5000])
def test_a_path_that_cannot_be_is_refused(path):
    for source, keys in (("taxi", {"map": path}), ("taxi", {"policy": path}), (path, {})):
        with pytest.raises(InputError):
            LockstepLoop(load_scenario(source, keys))


@pytest.mark.parametrize("name", shipped.catalogue("scenarios"))
def test_a_resolved_scenario_loads_to_itself(name, tmp_path):
    (tmp_path / "s.yaml").write_text(scenario_text(load_scenario(name)))
    assert load_scenario(tmp_path / "s.yaml") == load_scenario(name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("world: taxi\nagnets: 2", "unknown key `agnets`; did you mean `agents`"),
        ("world: taxi\nchannel: {los: 0.1}", "channel: unknown key `los`; did you mean `loss`"),
        ("world: taxi\nchannel: {loss: 2}", "channel.loss: input should be less than or equal to 1"),
        ("world: taxi\nchannel: {loss: .nan}", "channel.loss"),
        ("world: taxi\nagents: 2\nagents: 3", 'line 3.*duplicate key "agents"'),
        ("world: taxi\nagents: 2\nAgents: 3", "`agents` is given twice"),
        ("world: taxi\nagents: true", "agents"),
        ("world: taxi\nagents: 1000000", "agents: input should be less than"),
        ("world: taxy", "did you mean `taxi`"),
        ("agents: 2", "name the world"),
        ("version: 2\nworld: new", "format 2 is newer"),
        ("world: spread\nsensing: far", "`none`, `full` or a radius"),
        ("- 1\n- 2", "expected lines of `key: value`"),
        ("world: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("world: taxi\n{a: [1]}: 2", "not valid YAML|unknown key"),
        ("world: taxi\nagents: !!bool maybe", "not valid YAML"),
        ('world: taxi\nmap: "a\\0"', "not text"),
        ('world: taxi\nname: "\\ud800"', "not text"),
        ("world: warehouse\nstarts: &a [*a]", "nested too deeply"),
        (BILLION_LAUGHS, "too large"),
        ("world: taxi\nchannel: {loss: 0.1}\nchannel.loss: 0.2", "`channel.loss` is given twice"),
    ],
)
def test_a_wrong_scenario_is_refused_by_file_and_key(text, message, tmp_path):
    (tmp_path / "wrong.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"wrong\.yaml.*{message}"):
        load_scenario(tmp_path / "wrong.yaml")


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("spread", {"agents": 4}, "trained with agents = 3, but the scenario has 4"),
        ("spread", {"policy": "taxi"}, "trained with world = taxi"),
        ("spread", {"priors": False}, "trained with priors = True"),
        ("spread", {"protocol": "mandatory"}, "set protocol=none"),
        ("taxi", {"policy": "blueprint"}, "taxi has no blueprint"),
        ("taxi", {"policy": "nowhere.safetensors"}, "no such policy file"),
        ("taxi", {"policy": __file__}, "corrupt, or not a policy"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(name, keys, message):
    with pytest.raises(InputError, match=message):
        LockstepLoop(load_scenario(name, keys))


@pytest.mark.parametrize("runtime", [[], ["--no-ros"]])
def test_bad_input_exits_2_with_one_line_and_writes_nothing(runtime, tmp_path):
    for assignment, mend in (("protocl=none", "did you mean `protocol`"), ("agents=5", "hushfleet train")):
        done = hushfleet("run", "taxi", "--set", assignment, *runtime, cwd=tmp_path)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        assert mend in done.stderr
    assert not list(tmp_path.iterdir())


def test_results_are_never_overwritten(tmp_path):
    scenario = load_scenario("apples", {"steps": 5})
    run(scenario, tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for command in (["run", "apples", "--no-ros"], ["train", "taxi"]):
        done = hushfleet(*command, "--out", tmp_path)
        assert done.returncode == 2
        assert "already holds files" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_runs_with_no_out_get_folders_of_their_own(tmp_path):
    bags = {figures("run", "apples", "--no-ros", "--set", "steps=5", cwd=tmp_path)["bag"] for _ in range(2)}
    assert len(bags) == 2


@pytest.mark.parametrize(
    ("words", "absent"),
    [
        (["--help"], ["numpy", "pydantic", "rich"]),
        (["run", "spread", "--no-ros", "--set", "steps=5"], ["torch", "rclpy", "hushfleet_ros"]),
        (["study", "warehouse", "--out=a", "--set=seeds=1", "--set=steps=2", "--workers=1"], ["torch"]),
    ],
)
def test_commands_import_only_what_they_need(words, absent, tmp_path):
    blocked = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); from hushfleet.cli import main; main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", blocked, *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
