# SCENARIO=taxi docker compose -f docker/compose.yaml up --build
services:
  sim:
    image: hushfleet
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        - EXTRAS
    command: ["ros2", "launch", "hushfleet_ros", "sim.launch.py", "scenario:=${SCENARIO:-warehouse}"]
    network_mode: none # loopback only
    shm_size: 512m # DDS carries messages between the nodes in shared memory
    init: true
    stop_signal: SIGINT # on SIGTERM, ros2 launch does not wait for the bag to close
    volumes:
      - ../runs:/data/runs
