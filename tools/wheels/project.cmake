# Given as CMAKE_PROJECT_INCLUDE to every package that is built on the ROS wheels.
include(${CMAKE_CURRENT_LIST_DIR}/drop_missing_includes.cmake)

# The wheels have no rclcpp, so nothing could use the C++ half of a message, which is slow to build.
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "^[a-z_]+_cpp:")
