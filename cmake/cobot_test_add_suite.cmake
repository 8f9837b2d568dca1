# Makes `colcon test` run a suite of saved failures, as `cobot-test check` does.
#
#   cobot_test_add_suite(<name> <suite file> [TIMEOUT <seconds>] [SET <dotted.key=value>...])
function(cobot_test_add_suite name suite)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "TIMEOUT" "SET")
  if(ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cobot_test_add_suite: '${ARG_UNPARSED_ARGUMENTS}' is not known. "
      "Use TIMEOUT or SET.")
  endif()
  get_filename_component(suite "${suite}" ABSOLUTE)
  if(NOT EXISTS "${suite}")
    message(FATAL_ERROR "cobot_test_add_suite: there is no file '${suite}'. Correct the path.")
  endif()
  if(NOT ARG_TIMEOUT)
    set(ARG_TIMEOUT 1800)
  endif()
  list(TRANSFORM ARG_SET PREPEND "--set=")

  find_package(ament_cmake_test REQUIRED)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  set(result "${AMENT_TEST_RESULTS_DIR}/${PROJECT_NAME}/${name}.xunit.xml")
  ament_add_test(${name}
    COMMAND "${Python3_EXECUTABLE}" -m cobot_test check "${suite}" --junit "${result}" ${ARG_SET}
    RESULT_FILE "${result}"
    TIMEOUT ${ARG_TIMEOUT}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
endfunction()
