cmake_minimum_required(VERSION 3.20)
project(hushfleet_ros NONE)

find_package(ament_cmake REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# pip installs the Python code, with the core that it needs. This package gives ROS its entry points.
foreach(executable IN ITEMS simulator recorder agent planner robots driver safety radio radios station bodies base_recorder base_station member_recorder)
  configure_file(executable.in "executables/${executable}" @ONLY)
  install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/executables/${executable}" DESTINATION lib/${PROJECT_NAME})
endforeach()

install(DIRECTORY ../../launch ../../config DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_package()
