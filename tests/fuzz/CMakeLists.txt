# The `fuzz` preset links these with libFuzzer; see scripts/fuzz. Every other build replays the inputs kept here.
option(INFUSE_FUZZ "Link the fuzz targets with libFuzzer" OFF)

function(infuse_add_fuzzer name source)
  add_executable(${name}_fuzzer ${source})
  infuse_configure(${name}_fuzzer)
  target_compile_definitions(${name}_fuzzer PRIVATE INFUSE_FUZZED_FORMAT=${name})
  target_link_libraries(${name}_fuzzer PRIVATE infuse_io)
  if(INFUSE_FUZZ)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(${name}_fuzzer PRIVATE infuse_fuzz_replay infuse_test_options)
    add_test(NAME fuzz_${name} COMMAND ${name}_fuzzer ${CMAKE_CURRENT_SOURCE_DIR}/inputs/${name})
  endif()
endfunction()

add_library(infuse_fuzz_replay STATIC replay.cpp)
infuse_configure(infuse_fuzz_replay)

infuse_add_fuzzer(rules rules_fuzzer.cpp)
infuse_add_fuzzer(csv reader_fuzzer.cpp)
infuse_add_fuzzer(jsonl reader_fuzzer.cpp)
infuse_add_fuzzer(import import_fuzzer.cpp)
