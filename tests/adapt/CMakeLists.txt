infuse_add_test(adapt
  SOURCES host_test.cpp language_test.cpp output_test.cpp runner_test.cpp running_test.cpp verify_test.cpp
  LIBRARIES infuse::adapt infuse::infuse BuDDy::BuDDy)
set_target_properties(adapt_test PROPERTIES UNITY_BUILD_BATCH_SIZE 3)
find_package(Threads REQUIRED)
target_link_libraries(adapt_test PRIVATE Threads::Threads)
target_include_directories(adapt_test PRIVATE ${PROJECT_SOURCE_DIR}/benchmarks/adapt)  # the generator of machines

find_package(Python3 3.10 COMPONENTS Interpreter)
if(TARGET infuse_command AND Python3_FOUND)
  add_test(NAME adapt_command
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py $<TARGET_FILE:infuse_command>)
  add_test(NAME adapt_oracle
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/against_oracle.py
      $<TARGET_FILE:infuse_command> ${INFUSE_SHARED_DIR} --generated 3)
  set_tests_properties(adapt_oracle PROPERTIES SKIP_RETURN_CODE 77)
endif()
