"""The ROS 2 nodes of Hushfleet, and the node graph of a scenario."""
