cmake_minimum_required(VERSION 3.19)
project(legkin_ros)

set(message_packages builtin_interfaces geometry_msgs sensor_msgs std_msgs)
foreach(package ament_cmake ament_cmake_python rosidl_default_generators ${message_packages})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(legkin_ros ${interfaces} DEPENDENCIES ${message_packages})

# CMake will not export a folder of the source tree, which NumPy's is if it lives in .venv.
set(bindings legkin_ros__rosidl_generator_py)
get_target_property(folders ${bindings} INTERFACE_INCLUDE_DIRECTORIES)
list(TRANSFORM folders REPLACE "^/.+" "$<BUILD_INTERFACE:\\0>")
set_property(TARGET ${bindings} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${folders})

# The generator has made the Python package already, so ament_python_install_package would clash.
install(DIRECTORY legkin_ros/ DESTINATION ${PYTHON_INSTALL_DIR}/legkin_ros
  PATTERN __pycache__ EXCLUDE)
install(DIRECTORY config urdf DESTINATION ${PYTHON_INSTALL_DIR}/legkin_ros/share)
install(DIRECTORY config firmware launch urdf DESTINATION share/legkin_ros
  PATTERN __pycache__ EXCLUDE)

install(PROGRAMS tools/bin/legkin DESTINATION bin)
foreach(node draw emulator hardware ik sim walk)
  install(PROGRAMS tools/node.py DESTINATION lib/legkin_ros RENAME ${node})
endforeach()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
