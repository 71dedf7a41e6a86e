add_executable(infuse_city taxi/city.cpp)
infuse_configure(infuse_city)
target_link_libraries(infuse_city PRIVATE fmt::fmt)

add_executable(infuse_bench experiments/calls.cpp experiments/complexity.cpp experiments/latency.cpp
  experiments/main.cpp experiments/replay.cpp experiments/shapes.cpp experiments/snapshots.cpp)
infuse_configure(infuse_bench)
if(INFUSE_UNITY_BUILD STREQUAL "TARGET")  # and so not where it is timed
  infuse_compile_together(infuse_bench)
  infuse_compile_apart(experiments/latency.cpp)
endif()
target_link_libraries(infuse_bench PRIVATE infuse_readers infuse_writers Threads::Threads)

find_package(nlohmann_json CONFIG QUIET)
if(nlohmann_json_FOUND)
  target_sources(infuse_bench PRIVATE experiments/plumbing.cpp)
  target_link_libraries(infuse_bench PRIVATE nlohmann_json::nlohmann_json Boost::headers)
  target_compile_definitions(infuse_bench PRIVATE INFUSE_HAS_PLUMBING)
endif()

# The peers are built with -O2, as their own headers say.
add_executable(infuse_yardstick peers/yardstick.cpp)
infuse_configure(infuse_yardstick)
target_compile_options(infuse_yardstick PRIVATE -O2)

add_executable(infuse_sensors_yardstick peers/sensors_yardstick.cpp)
infuse_configure(infuse_sensors_yardstick)
target_compile_options(infuse_sensors_yardstick PRIVATE -O2)

find_library(INFUSE_CLIPS_LIBRARY libclips.a)
if(INFUSE_CLIPS_LIBRARY)
  add_executable(infuse_clips peers/clips_driver.cpp)
  infuse_configure(infuse_clips)
  target_compile_options(infuse_clips PRIVATE -O2)
  target_link_libraries(infuse_clips PRIVATE ${INFUSE_CLIPS_LIBRARY})
endif()

if(TARGET infuse::adapt)
  add_subdirectory(adapt)
endif()

# For its check that every contender finds the same violations, and not for time.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  add_test(NAME benchmarks_agree WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND Python3::Interpreter -B -m harness tiny --bin ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} --out ${CMAKE_CURRENT_BINARY_DIR}/tiny)
endif()
