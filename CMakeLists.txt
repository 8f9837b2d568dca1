cmake_minimum_required(VERSION 3.20)
project(cobot_test)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB messages RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES builtin_interfaces std_msgs)

# CMake refuses to export a path in the source tree, and NumPy's is one if a virtual environment
# lies there.
set(bindings ${PROJECT_NAME}__rosidl_generator_py)
if(TARGET ${bindings})
  get_target_property(includes ${bindings} INTERFACE_INCLUDE_DIRECTORIES)
  if(includes)
    list(FILTER includes EXCLUDE REGEX "/numpy/_?core/include$")
    set_target_properties(${bindings} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${includes}")
  endif()
endif()

# rosidl has made a Python package of this name, so ament_python_install_package cannot. The
# library goes into the same folder, and its __init__.py replaces the empty one.
ament_get_python_install_dir(python_dir)
set(package_dir "${python_dir}/${PROJECT_NAME}")
install(DIRECTORY src/cobot_test/ DESTINATION "${package_dir}" PATTERN __pycache__ EXCLUDE)
install(DIRECTORY scenarios DESTINATION "${package_dir}")
install(DIRECTORY msg/ DESTINATION "${package_dir}/interfaces")

file(GLOB nodes CONFIGURE_DEPENDS nodes/*)
install(PROGRAMS ${nodes} DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY launch rviz DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # With COBOT_TEST_REQUIRE_ROS, a test that cannot import ROS fails instead of skipping.
  ament_add_pytest_test(ros test/ros TIMEOUT 3000 ENV COBOT_TEST_REQUIRE_ROS=1)
  include(cmake/cobot_test_add_suite.cmake)
  cobot_test_add_suite(lighting examples/suite/lighting.suite.yaml)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package(CONFIG_EXTRAS cmake/cobot_test_add_suite.cmake)
