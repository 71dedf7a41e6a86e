cmake_minimum_required(VERSION 3.21)
project(infuse VERSION 1.0.0 LANGUAGES CXX
  DESCRIPTION "Checks first-order constraints over live data")

option(INFUSE_BUILD_ADAPT "Build infuse::adapt, the verifier of adaptation rules (needs BuDDy)" ${PROJECT_IS_TOP_LEVEL})
option(INFUSE_BUILD_COMMAND "Build the infuse command (needs CLI11, simdjson and pugixml)" ${PROJECT_IS_TOP_LEVEL})
option(INFUSE_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests, examples and benchmarks (needs Catch2)" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

include(GNUInstallDirs)
include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
