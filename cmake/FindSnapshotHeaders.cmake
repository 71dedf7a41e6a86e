# protozero and xxHash are used as headers alone, and Debian ships no CMake package for either. Defines
# SnapshotHeaders::SnapshotHeaders.
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
find_path(XXHASH_INCLUDE_DIR xxhash.h)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(SnapshotHeaders REQUIRED_VARS PROTOZERO_INCLUDE_DIR XXHASH_INCLUDE_DIR)

if(SnapshotHeaders_FOUND AND NOT TARGET SnapshotHeaders::SnapshotHeaders)
  add_library(SnapshotHeaders::SnapshotHeaders INTERFACE IMPORTED)
  target_include_directories(SnapshotHeaders::SnapshotHeaders INTERFACE ${PROTOZERO_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
endif()
