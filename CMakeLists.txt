cmake_minimum_required(VERSION 3.20)
project(legkin_ros)

option(LEGKIN_COMPILE_KERNELS "Compile the solvers for this computer while installing" ON)

# The first python3 on the PATH, as ament would choose. An unfit one stops the build here.
set(Python3_FIND_UNVERSIONED_NAMES FIRST)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(installer ${PROJECT_SOURCE_DIR}/tools/install_dependencies.py)
execute_process(COMMAND ${Python3_EXECUTABLE} ${installer} --locate
  RESULT_VARIABLE failed ERROR_VARIABLE reason
  OUTPUT_VARIABLE python_packages OUTPUT_STRIP_TRAILING_WHITESPACE)
if(failed)
  message(FATAL_ERROR "${reason}")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml tools/executable.py)

set(message_packages builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ament_cmake ament_cmake_python rosidl_default_generators ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(legkin_ros ${interfaces} DEPENDENCIES ${message_packages})

# CMake will not export a folder of the source tree, which NumPy's is if it lives in .venv. Only the
# ROS wheels' generator makes that folder public; Jazzy's and Kilted's own set none.
set(bindings legkin_ros__rosidl_generator_py)
get_property(folders TARGET ${bindings} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
if(folders)
  list(TRANSFORM folders REPLACE "^/.+" "$<BUILD_INTERFACE:\\0>")
  set_property(TARGET ${bindings} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${folders})
endif()

# The generator has made the Python package already, so ament_python_install_package would clash.
install(DIRECTORY legkin_ros/ DESTINATION ${PYTHON_INSTALL_DIR}/legkin_ros
  PATTERN __pycache__ EXCLUDE)
install(DIRECTORY config urdf DESTINATION ${PYTHON_INSTALL_DIR}/legkin_ros/share)
install(DIRECTORY config firmware launch urdf DESTINATION share/legkin_ros
  PATTERN __pycache__ EXCLUDE)

# The messages are compiled for this Python, whatever python3 means in a later terminal.
file(READ tools/executable.py program)
if(NOT Python3_EXECUTABLE MATCHES " ")  # a #! line cannot quote
  string(REPLACE "/usr/bin/env python3" "${Python3_EXECUTABLE}" program "${program}")
endif()
string(REPLACE "make setup" "${installer}" program "${program}")
set(executable ${PROJECT_BINARY_DIR}/executable.py)
file(WRITE ${executable} "${program}")
install(PROGRAMS ${executable} DESTINATION bin RENAME legkin)
foreach(node draw emulator hardware ik sim walk)
  install(PROGRAMS ${executable} DESTINATION lib/legkin_ros RENAME ${node})
endforeach()

# Sourcing the workspace then gives every Python program the dependencies, the user's own too.
if(python_packages)
  ament_environment_hooks(tools/python_packages.dsv.in)
endif()

if(LEGKIN_COMPILE_KERNELS)
  configure_file(tools/compile_kernels.cmake.in compile_kernels.cmake @ONLY)
  install(SCRIPT ${PROJECT_BINARY_DIR}/compile_kernels.cmake)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
