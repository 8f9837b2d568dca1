# Checked with actionlint. It has not been run on GitHub or in this image.
name: ROS 2

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  colcon-test:
    runs-on: ubuntu-24.04
    container: ros:jazzy
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install the package's ROS dependencies
        run: |
          apt-get update
          rosdep update --rosdistro jazzy
          rosdep install --from-paths . --ignore-src --rosdistro jazzy --skip-keys rviz2 -y
      - name: colcon build and colcon test
        run: |
          # shellcheck source=/dev/null
          source /opt/ros/jazzy/setup.bash
          make -f ros.mk test-ros
