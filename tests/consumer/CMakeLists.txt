# An application's project. scripts/check-packages copies it out of the checkout, with three of the examples.
cmake_minimum_required(VERSION 3.21)
project(application C CXX)

if(INFUSE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(infuse GIT_REPOSITORY ${INFUSE_GIT_URL} GIT_TAG ${INFUSE_GIT_TAG})
  FetchContent_MakeAvailable(infuse)
  if(TARGET infuse_command OR TARGET library_test OR TARGET warehouse)
    message(FATAL_ERROR "infuse should bring only its library")
  endif()
else()
  find_package(infuse 2.0 CONFIG REQUIRED COMPONENTS read)
  add_executable(check_file check_file.cpp)
  target_link_libraries(check_file PRIVATE infuse::read)
endif()

add_executable(application quick_start.cpp)
target_link_libraries(application PRIVATE infuse::infuse)

add_executable(application_in_c quick_start.c)
target_link_libraries(application_in_c PRIVATE infuse::infuse)
