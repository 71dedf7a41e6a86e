# Debian's RE2 ships no CMake package. Defines RE2::RE2, with the Abseil libraries that a newer RE2 needs.
find_package(re2 CONFIG QUIET)
include(FindPackageHandleStandardArgs)
if(re2_FOUND)
  find_package_handle_standard_args(RE2 REQUIRED_VARS re2_DIR)
  set(RE2_LIBRARY re2::re2)
else()
  find_path(RE2_INCLUDE_DIR re2/re2.h)
  find_library(RE2_LIBRARY re2)
  find_package_handle_standard_args(RE2 REQUIRED_VARS RE2_LIBRARY RE2_INCLUDE_DIR)
endif()

if(RE2_FOUND AND NOT TARGET RE2::RE2)
  add_library(RE2::RE2 INTERFACE IMPORTED)
  set_target_properties(RE2::RE2 PROPERTIES
    INTERFACE_LINK_LIBRARIES ${RE2_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES "${RE2_INCLUDE_DIR}")
endif()
