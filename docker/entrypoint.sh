#!/usr/bin/env bash
# Whoever has the SROS2 authority's key can pose as any member of the fleet, so no robot may hold it.
authority=$(find "${FLEET_MOUNT:-/fleet}" -name '*ca.key.pem' -print -quit 2>/dev/null)
if [[ $authority ]]; then
    echo "hushfleet: $authority is the authority's private key; move its folder off this robot" >&2
    exit 2
fi

source /opt/hushfleet/install/setup.bash
# ROS's own commands start the system's Python, and the launch files import Hushfleet.
PYTHONPATH=$(python -c 'import sysconfig; print(sysconfig.get_path("purelib"))'):$PYTHONPATH
export PYTHONPATH
exec "$@"
