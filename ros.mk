.PHONY: test-ros
test-ros:  ## Set up ROS 2, then run colcon build and colcon test
	test/ros/setup/run.sh
