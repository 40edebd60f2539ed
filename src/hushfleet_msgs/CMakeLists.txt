cmake_minimum_required(VERSION 3.20)
project(hushfleet_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(action_msgs REQUIRED)
find_package(service_msgs REQUIRED)

# The ROS wheels on PyPI export include folders of the machine that built them, and CMake refuses
# folders that do not exist. A system ROS has none, so there this changes nothing.
get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "generator_py$")
foreach(target IN LISTS imported)
  get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
  set(present "")
  foreach(folder IN LISTS folders)
    if(EXISTS "${folder}")
      list(APPEND present "${folder}")
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${present}")
endforeach()

file(GLOB interfaces RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces})

# Most of a build goes on reading the same headers for each message. Whether generated files can be joined
# depends on the ROS release, so only the build for the pinned wheels asks for it. The plain C library and
# the C++ introspection cannot be joined there either.
option(JOIN_SOURCES "Compile each library as one file" OFF)
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(FILTER targets INCLUDE REGEX "__rosidl_typesupport_|__rosidl_generator_py$")
list(FILTER targets EXCLUDE REGEX "introspection_cpp$")
set_target_properties(${targets} PROPERTIES UNITY_BUILD ${JOIN_SOURCES} UNITY_BUILD_BATCH_SIZE 0)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
