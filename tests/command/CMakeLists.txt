# Debian's selenium is for Debian's own Python, which may not be the first on the path.
find_program(INFUSE_BROWSER_PYTHON python3 HINTS /usr/bin)

foreach(name alarms cases clean declarations flags formats gateway import layers live loggers manual order reading reference
    report rule_tests running safety series sources state suggest tables taxi times unchecked)
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND $<IF:$<STREQUAL:${name},report>,${INFUSE_BROWSER_PYTHON},${Python3_EXECUTABLE}> -B -m unittest ${name}_test)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT
    "INFUSE=$<TARGET_FILE:infuse_command>;INFUSE_EXPORT=$<TARGET_FILE:infuse_naive_export>;INFUSE_SHARED_DIR=${INFUSE_SHARED_DIR}")
endforeach()
