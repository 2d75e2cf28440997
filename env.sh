# Enters the environment that `make setup` builds:  source env.sh   (bash or zsh)
_legkin="$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd)"
. "$_legkin/.venv/bin/activate"
if [ -f "$_legkin/install/local_setup.sh" ]; then
  COLCON_CURRENT_PREFIX="$_legkin/install"
  . "$_legkin/install/local_setup.sh"
fi
export AMENT_PREFIX_PATH="${AMENT_PREFIX_PATH:+$AMENT_PREFIX_PATH:}$VIRTUAL_ENV"
export PYTHONPATH="$_legkin${PYTHONPATH:+:$PYTHONPATH}"
export PATH="$_legkin/tools/bin:$PATH"
# DDS stays on this machine unless you have chosen otherwise.
export ROS_AUTOMATIC_DISCOVERY_RANGE="${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}"
unset _legkin COLCON_CURRENT_PREFIX
