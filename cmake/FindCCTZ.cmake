# Debian's cctz ships no CMake package. Defines CCTZ::CCTZ.
find_path(CCTZ_INCLUDE_DIR cctz/time_zone.h)
find_library(CCTZ_LIBRARY cctz)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(CCTZ REQUIRED_VARS CCTZ_LIBRARY CCTZ_INCLUDE_DIR)

if(CCTZ_FOUND AND NOT TARGET CCTZ::CCTZ)
  add_library(CCTZ::CCTZ UNKNOWN IMPORTED)
  set_target_properties(CCTZ::CCTZ PROPERTIES
    IMPORTED_LOCATION ${CCTZ_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${CCTZ_INCLUDE_DIR})
endif()
