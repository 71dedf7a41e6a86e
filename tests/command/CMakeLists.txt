# Debian's selenium and Paho are for Debian's own Python, which may not be the first on the path.
find_program(INFUSE_SYSTEM_PYTHON python3 HINTS /usr/bin)
if(TARGET infuse::adapt)
  list(APPEND optional_tests machines)
endif()
if(TARGET infuse_server)
  list(APPEND optional_tests serve serve_crashes serve_outages serve_page serve_security)
endif()

foreach(name alarms cases clean declarations flags formats import layers live loggers manual messages order reading reference
    report rule_tests running safety series sources state suggest tables taxi times unchecked ${optional_tests})
  string(REGEX MATCH "^(report|serve)" needs_system_python ${name})
  add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND $<IF:$<BOOL:${needs_system_python}>,${INFUSE_SYSTEM_PYTHON},${Python3_EXECUTABLE}> -B -m unittest ${name}_test)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT
    "INFUSE=$<TARGET_FILE:infuse_command>;INFUSE_EXPORT=$<TARGET_FILE:infuse_naive_export>;INFUSE_SHARED_DIR=${INFUSE_SHARED_DIR}")
endforeach()
