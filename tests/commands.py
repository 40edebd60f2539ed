"""Running the real command line from tests."""

import json
import subprocess
import sys
import time
from pathlib import Path

from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory

HUSHFLEET = str(Path(sys.executable).with_name("hushfleet"))


def settings(**keys):
    return [word for key, value in keys.items() for word in ("--set", f"{key.replace('__', '.')}={value}")]


def hushfleet(*words, cwd=None):
    return subprocess.run([HUSHFLEET, *map(str, words)], capture_output=True, text=True, cwd=cwd, timeout=280)


def figures(*words, cwd=None):
    done = hushfleet(*words, "--json", cwd=cwd)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr
    return json.loads(done.stdout)


def start(*words, **options):
    pipe = subprocess.PIPE
    command = [HUSHFLEET, *map(str, words)]
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, start_new_session=True, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def bag_messages(bag, topic):
    """Decoded by the `mcap` library from the definitions inside the bag."""
    (path,) = Path(bag).glob("*.mcap")
    with path.open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        return [message for *_, message in reader.iter_decoded_messages(topics=[f"/hushfleet/{topic}"])]
