# Build from the repository's root: docker build -f docker/Dockerfile -t hushfleet .
FROM ros:lyrical-ros-base

RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/hushfleet
COPY pyproject.toml README.md LICENSE ./
COPY src src
COPY launch launch
COPY config config
COPY docker/entrypoint.sh docker/

# EXTRAS=learn adds torch, for robots that learn as they run or have a recurrent network. To get it without
# CUDA, pass the address of PyTorch's CPU wheels as PIP_EXTRA_INDEX_URL.
ARG EXTRAS
ARG PIP_EXTRA_INDEX_URL
# ROS's Python modules were compiled against numpy 2.3.
RUN python3 -m venv --system-site-packages /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir ".${EXTRAS:+[$EXTRAS]}" "numpy==2.3.*"
ENV PATH=/opt/venv/bin:$PATH NUMBA_CACHE_DIR=/opt/kernels

RUN . /opt/ros/lyrical/setup.sh \
    && colcon build --base-paths src --cmake-args -DBUILD_TESTING=OFF -DPython3_EXECUTABLE=/opt/venv/bin/python \
    && python -m hushfleet.sim.warm_up \
    && chmod -R a+rwX /opt/kernels

WORKDIR /data
ENTRYPOINT ["/opt/hushfleet/docker/entrypoint.sh"]
CMD ["ros2", "launch", "hushfleet_ros", "sim.launch.py"]
