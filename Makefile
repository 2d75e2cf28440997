# make demo | test | bench | soak: each sets up what it needs. `source env.sh` enters the result.
SHELL := /bin/bash
PYTHON ?= python3
VENV := $(CURDIR)/.venv
# Whatever the shell has chosen, nothing that make starts may reach a real robot.
IN_ENV := source env.sh && export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST &&
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check --no-deps --no-compile

CMAKE_ARGS = --cmake-args --no-warn-unused-cli -Wno-dev -DBUILD_TESTING=OFF \
	-DPython3_EXECUTABLE="$(VENV)/bin/python"
LOGGED := > log/build.txt 2>&1 || { tail -n 40 log/build.txt; exit 1; }

ifdef ROS_DISTRO
# ROS is sourced: use it, with the NumPy that its messages were compiled for.
VENV_OPTIONS := --system-site-packages
LOCKS := requirements/python-jazzy.txt
COLCON := .venv/bin/python -m colcon build
else
LOCKS := requirements/python.txt requirements/ros-wheels.txt
STAND_INS := $(shell find tools/wheels -type f)
COLCON := source .venv/bin/activate && AMENT_PREFIX_PATH="$(VENV)" CMAKE_PREFIX_PATH="$(VENV)" \
	colcon build
CMAKE_ARGS += -DCMAKE_PROJECT_INCLUDE="$(CURDIR)/tools/wheels/drop_missing_includes.cmake"
endif

.PHONY: setup demo test lint bench soak clean

setup: install/.built

.venv/.installed: $(LOCKS) $(STAND_INS)
	@echo "Installing the locked packages into .venv"
	@$(PYTHON) -m venv $(VENV_OPTIONS) .venv
	@.venv/bin/python $(PIP_INSTALL) $(addprefix -r ,$(LOCKS))
ifndef ROS_DISTRO
	@echo "Building the messages that the ROS wheels lack, into .venv"
	@mkdir -p log && $(COLCON) --base-paths tools/wheels --build-base build/wheels \
		--merge-install --install-base .venv $(CMAKE_ARGS) $(LOGGED)
endif
	@touch $@

install/.built: .venv/.installed package.xml CMakeLists.txt tools/node.py \
		$(wildcard msg/* srv/* action/* launch/*.py config/* urdf/*)
	@echo "Building the ROS package (about a minute); the output is in log/build.txt"
	@mkdir -p log && $(COLCON) --base-paths . --symlink-install $(CMAKE_ARGS) $(LOGGED)
	@touch $@

demo: setup
	$(IN_ENV) python tools/demo.py out

lint: setup
	$(IN_ENV) ruff check . && ruff format --check . && python -m mypy && lint-imports

test: lint
	$(IN_ENV) python -m pytest -n auto --maxprocesses 4 --dist loadfile

.venv-peers/.installed: requirements/peers.txt
	@echo "Installing the IK solvers to compare with into .venv-peers"
	@$(PYTHON) -m venv .venv-peers
	@.venv-peers/bin/python $(PIP_INSTALL) -r $<
	@touch $@

bench: setup .venv-peers/.installed
	$(IN_ENV) python -m benchmarks

soak: setup
	mkdir -p out
	$(IN_ENV) legkin soak walk --log out/soak_walk.log && legkin soak draw --log out/soak_draw.log

clean:
	rm -rf .venv .venv-peers build install log out
