.PHONY: ros test-ros
ros:  ## Set up ROS 2 where there is none, and run colcon build
	test/ros/setup/run.sh --no-tests

test-ros:  ## The same, and then colcon test
	test/ros/setup/run.sh
