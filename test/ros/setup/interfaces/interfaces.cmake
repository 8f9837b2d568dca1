# The wheels lack these packages. Each stand-in has the types that the tests use, with the fields
# of Jazzy's in their order, so they are the same on the wire.
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(needed builtin_interfaces geometry_msgs std_msgs trajectory_msgs)
foreach(package ${needed} action_msgs)
  find_package(${package} REQUIRED)
endforeach()

# Only Python uses them, and the C++ bindings would double the time to build.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
file(GLOB definitions RELATIVE "${PROJECT_SOURCE_DIR}" msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${definitions} DEPENDENCIES ${needed})

# CMake refuses to export NumPy's include folder, which may lie in the source tree.
set_target_properties(${PROJECT_NAME}__rosidl_generator_py PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
ament_package()
