foreach(name cases layers manual reading reference release running sources taxi)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${name}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "INFUSE=$<TARGET_FILE:infuse_command>;INFUSE_EXPORT=$<TARGET_FILE:infuse_naive_export>;INFUSE_SHARED_DIR=${INFUSE_SHARED_DIR}")
endforeach()
