set(INFUSE_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH
  "Other people's data that some tests read; they are skipped where it is absent")

add_library(infuse_test_options INTERFACE)
target_compile_options(infuse_test_options INTERFACE -O0)  # tests spend their time in the library, and compile faster so

add_library(infuse_test_main STATIC support/main.cpp)
infuse_configure(infuse_test_main)
target_include_directories(infuse_test_main PUBLIC .)
target_link_libraries(infuse_test_main PUBLIC
  $<IF:$<TARGET_EXISTS:Catch2::Catch2WithMain>,Catch2::Catch2WithMain,Catch2::Catch2> fmt::fmt infuse_test_options)
target_compile_definitions(infuse_test_main PRIVATE $<$<NOT:$<TARGET_EXISTS:Catch2::Catch2WithMain>>:CATCH_CONFIG_MAIN>)
target_compile_definitions(infuse_test_main PUBLIC INFUSE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# A sanitizer has its own ideas of a thread's stack and of its cancellation, and some tests would take it minutes.
if(CMAKE_CXX_FLAGS_DEBUG MATCHES "-fsanitize")
  set(infuse_test_filter "~[no-sanitizer]")
endif()

# infuse_add_test(NAME SOURCES ... LIBRARIES ...): one Catch2 program, run as one test.
function(infuse_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${arg_SOURCES})
  infuse_configure(${name}_test)
  infuse_compile_together(${name}_test)
  target_link_libraries(${name}_test PRIVATE infuse_test_main ${arg_LIBRARIES})
  add_test(NAME ${name} COMMAND ${name}_test ${infuse_test_filter})
endfunction()

add_library(infuse_naive STATIC naive/alarms.cpp naive/history.cpp naive/model.cpp naive/promises.cpp naive/reactions.cpp
  naive/scenario.cpp naive/series_terms.cpp naive/shrink.cpp)
infuse_configure(infuse_naive)
infuse_compile_together(infuse_naive)
target_include_directories(infuse_naive PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_options(infuse_naive PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(infuse_naive PUBLIC infuse::infuse absl::int128 fmt::fmt PRIVATE Boost::headers)
add_executable(infuse_naive_export naive/export.cpp)
infuse_configure(infuse_naive_export)
target_link_libraries(infuse_naive_export PRIVATE infuse_naive infuse_test_options)
infuse_add_test(library SOURCES library/checker_test.cpp library/language_test.cpp
  library/growth_test.cpp library/terms_test.cpp library/alarms_test.cpp library/resolution_test.cpp library/live_test.cpp
  library/state_test.cpp library/series_test.cpp library/checks_test.cpp library/now_test.cpp library/retire_test.cpp
  LIBRARIES infuse::infuse)
infuse_compile_apart(library/state_test.cpp library/live_test.cpp library/jumps_test.cpp library/series_test.cpp
  library/checks_test.cpp library/now_test.cpp)
infuse_add_test(threads SOURCES library/threads_test.cpp library/service_test.cpp LIBRARIES infuse::infuse TBB::tbb)
infuse_add_test(host SOURCES library/host_test.cpp LIBRARIES infuse::infuse TBB::tbb)
infuse_add_test(memory SOURCES library/memory_test.cpp LIBRARIES infuse::infuse)
target_include_directories(memory_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
if(NOT BUILD_SHARED_LIBS)  # it looks inside the library
  infuse_add_test(arranger SOURCES library/arranger_test.cpp LIBRARIES infuse::infuse Boost::headers)
  target_include_directories(arranger_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
  infuse_add_test(containers SOURCES library/containers_test.cpp LIBRARIES infuse::infuse Boost::headers)
  target_include_directories(containers_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
  infuse_add_test(columns SOURCES library/columns_test.cpp library/columns_model_test.cpp LIBRARIES infuse_naive Boost::headers)
  infuse_add_test(summary SOURCES library/summary_test.cpp LIBRARIES infuse_naive Boost::headers)
endif()
infuse_add_test(property SOURCES library/property_test.cpp library/state_property_test.cpp LIBRARIES infuse_naive TBB::tbb)
infuse_add_test(c SOURCES library/c_test.cpp LIBRARIES infuse_naive)

if(TARGET infuse::read)
  foreach(target c_test memory_test)
    target_link_libraries(${target} PRIVATE infuse::read)
    target_compile_definitions(${target} PRIVATE INFUSE_HAS_READ)
  endforeach()
  target_sources(library_test PRIVATE library/read_test.cpp library/jumps_test.cpp)
  target_link_libraries(library_test PRIVATE infuse::read)
  infuse_add_test(blocks SOURCES library/blocks_test.cpp LIBRARIES infuse_readers infuse::infuse hwy::hwy)
  target_include_directories(blocks_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
  add_executable(infuse_run_job support/run_job.cpp)
  infuse_configure(infuse_run_job)
  target_link_libraries(infuse_run_job PRIVATE infuse::read fmt::fmt infuse_test_options)
endif()

if(TARGET infuse::write)
  infuse_add_test(front_end SOURCES library/front_end_test.cpp LIBRARIES infuse::write)
endif()

# The examples in C and in Rust are built from an installation, as a user would build them.
if(INFUSE_INSTALL AND TARGET infuse::read AND NOT infuse_test_filter)
  set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
  add_test(NAME installation COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
  set_tests_properties(installation PROPERTIES FIXTURES_SETUP prefix)
  foreach(language c rust)
    add_test(NAME example_in_${language} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consumer/run-example ${language} ${prefix})
    set_tests_properties(example_in_${language} PROPERTIES FIXTURES_REQUIRED prefix SKIP_RETURN_CODE 77)
  endforeach()
endif()

if(TARGET infuse_command)
  add_subdirectory(command)
  add_subdirectory(fuzz)
endif()
if(TARGET infuse::adapt)
  add_subdirectory(adapt)
endif()
