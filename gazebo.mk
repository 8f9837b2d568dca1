.PHONY: gazebo test-gazebo
MESA := libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0

gazebo: .venv/installed  ## Install Gazebo, unless there is one, and Mesa for it to draw with
	@! command -v dpkg-query >/dev/null || .ci/apt-install $(MESA)
	$(BIN)/cobot-test install gazebo

test-gazebo: gazebo .venv/installed-pytest  ## The contract suite and short campaigns on real Gazebo
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile test/gazebo

.venv/installed-pytest: .venv/installed
	$(PIP) hypothesis pytest pytest-xdist
	@touch $@
