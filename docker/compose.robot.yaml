# On each robot, beside the base's own drivers and its localisation:
#   ROBOT=robot_0 BASE=/tb3_0 SCENARIO=/fleet/mission.yaml docker compose -f docker/compose.robot.yaml up
services:
  robot:
    image: hushfleet
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        - EXTRAS
    command:
      - ros2
      - launch
      - hushfleet_ros
      - robot.launch.py
      - scenario:=${SCENARIO:?name the scenario}
      - robot:=${ROBOT:?name this robot, as in robot_0}
      - base:=${BASE:-/fleet/${ROBOT}}
      - key:=${KEY:-/fleet/fleet.key}
      - radio:=${RADIO:-udp://239.255.72.70:22270}
      - discovery:=${DISCOVERY:-LOCALHOST}
    network_mode: host # for the radio, and for DDS to reach the base's drivers over loopback
    devices:
      - ${MODEM:-/dev/null}:/dev/modem # for RADIO=serial:///dev/modem?baud=N; restart after replugging it
    init: true
    restart: unless-stopped # it comes back disarmed
    stop_signal: SIGINT # on SIGTERM, ros2 launch does not wait for the last zero command
    environment:
      - XDG_STATE_HOME=/state
      # Each of these is passed on only if it is set.
      - ROS_DOMAIN_ID
      - ROS_STATIC_PEERS
      - ROS_SECURITY_ENABLE
      - ROS_SECURITY_STRATEGY
      - ROS_SECURITY_KEYSTORE
      - ROS_SECURITY_ENCLAVE_OVERRIDE
    volumes:
      # The scenario, its map and policy, and the key. With SROS2, never the keystore's `private` folder.
      - ${FLEET_FILES:-../fleet}:/fleet:ro
      - state:/state # a latched emergency stop outlives the container

volumes:
  state:
