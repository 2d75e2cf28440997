# make demo | test | bench | soak: each sets up what it needs. `source env.sh` enters the result.
SHELL := /bin/bash
PYTHON ?= python3
VENV := $(CURDIR)/.venv
# Whatever the shell has chosen, nothing that make starts may reach a real robot.
IN_ENV := source env.sh && export ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST &&
# Many containers set this. Every process would then compile NumPy, SciPy and Numba from source.
unexport PYTHONDONTWRITEBYTECODE
# uv unpacks the locked packages in a fifth of pip's time.
UV := uv==0.13.15
INSTALL := .venv/bin/python -m uv pip install --quiet --no-deps

# The steps of one goal run side by side. Several goals run in the order given.
MAKEFLAGS += --jobs=4
unexport MAKEFLAGS MFLAGS
ifneq ($(word 2,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

CMAKE_ARGS = --cmake-args --no-warn-unused-cli -Wno-dev -DBUILD_TESTING=OFF \
	-DPython3_EXECUTABLE="$(VENV)/bin/python" -DLEGKIN_COMPILE_KERNELS=OFF
LOGGED := > log/build.txt 2>&1 || { tail -n 40 log/build.txt; exit 1; }

ifdef ROS_DISTRO
# ROS is sourced: use it, and the system's Python packages as a workspace does.
LOCKS := requirements/python-jazzy.txt
COLCON := .venv/bin/python -m colcon build
else
LOCKS := requirements/python.txt requirements/ros-wheels.txt
STAND_INS := $(shell find tools/wheels -type f)
COLCON := source .venv/bin/activate && AMENT_PREFIX_PATH="$(VENV)" CMAKE_PREFIX_PATH="$(VENV)" \
	colcon build
CMAKE_ARGS += -DCMAKE_PROJECT_INCLUDE="$(CURDIR)/tools/wheels/project.cmake"
endif

# Ubuntu's Matplotlib has no wheel for a newer Python than 3.11.
BASE_PYTHON = "$$(.venv/bin/python -c 'import sys; print(sys._base_executable)')"
UBUNTU_LAYER := $(if $(filter 3.11.%,$(shell $(PYTHON) --version)),.venv-ubuntu/.installed)

.PHONY: setup solvers demo test pytest lint bench soak clean

setup: install/.built solvers

.venv/.packages: $(LOCKS)
	@echo "Installing the locked packages into .venv"
ifdef ROS_DISTRO
	@PIP_QUIET=1 $(PYTHON) tools/install_dependencies.py --into .venv --dev
	@.venv/bin/python -m pip install --quiet --disable-pip-version-check $(UV)
else
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed; name one with PYTHON=")'
	@$(PYTHON) -m venv .venv
	@.venv/bin/python -m pip install --quiet --disable-pip-version-check $(UV)
	@$(INSTALL) $(addprefix -r ,$(LOCKS))
endif
	@touch $@

# This and the build are the longest chain of steps. Those beside it give way, by `nice`.
.venv/.installed: .venv/.packages $(STAND_INS)
ifndef ROS_DISTRO
	@echo "Building the messages that the ROS wheels lack, into .venv"
	@mkdir -p log && $(COLCON) --base-paths tools/wheels --build-base build/wheels \
		--merge-install --install-base .venv $(CMAKE_ARGS) $(LOGGED)
endif
	@touch $@

install/.built: .venv/.installed package.xml CMakeLists.txt tools/executable.py \
		$(wildcard msg/* srv/* action/* launch/*.py config/* urdf/*)
	@echo "Building the ROS package (about a minute); the output is in log/build.txt"
	@mkdir -p log && $(COLCON) --base-paths . --symlink-install $(CMAKE_ARGS) $(LOGGED)
	@touch $@

solvers: .venv/.packages
	@echo "Compiling the solvers, unless they are cached"
	@nice .venv/bin/python -c "from legkin_ros.precompile import compile_kernels; compile_kernels()"

demo: setup
	$(IN_ENV) python tools/demo.py out

# mypy reads the generated messages.
lint: install/.built
	$(IN_ENV) ruff check . && ruff format --check . && python -m mypy && lint-imports

# Ubuntu's versions of the Python packages, and over them what a workspace installs.
.venv-ubuntu/.installed: requirements/ubuntu-24.04.txt requirements/python-jazzy.txt pyproject.toml \
		tools/install_dependencies.py | .venv/.packages
	@echo "Installing Ubuntu 24.04's Python packages into .venv-ubuntu"
	@rm -rf .venv-ubuntu
	@$(INSTALL) --prefix .venv-ubuntu/system -r $<
	@PYTHONUSERBASE="$(CURDIR)/.venv-ubuntu/system" PIP_QUIET=1 PIP_COMPILE=0 \
		nice $(BASE_PYTHON) tools/install_dependencies.py --into .venv-ubuntu/workspace
	@touch $@

test: lint pytest

# One worker more than there are cores, since the tests in real time mostly wait.
pytest: setup $(UBUNTU_LAYER)
	$(IN_ENV) python -m pytest -n $$(($$(nproc) + 1)) --maxprocesses 4 --dist loadfile \
		--no-loadscope-reorder

.venv-peers/.installed: requirements/peers.txt | .venv/.packages
	@echo "Installing the IK solvers to compare with into .venv-peers"
	@$(PYTHON) -m venv .venv-peers
	@$(INSTALL) --python .venv-peers/bin/python -r $<
	@touch $@

bench: setup .venv-peers/.installed
	$(IN_ENV) python -m benchmarks

soak: setup
	mkdir -p out
	$(IN_ENV) for job in walk draw arm; do legkin soak $$job --log out/soak_$$job.log || exit; done

clean:
	rm -rf .venv .venv-peers .venv-ubuntu build install log out
