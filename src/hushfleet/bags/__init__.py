"""Runs as ROS 2 messages and rosbag2 bags, with no ROS install."""
