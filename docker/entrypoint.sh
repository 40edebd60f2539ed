#!/usr/bin/env bash
source /opt/hushfleet/install/setup.bash
# ROS's own commands start the system's Python, and the launch files import Hushfleet.
PYTHONPATH=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))'):$PYTHONPATH
export PYTHONPATH
exec "$@"
