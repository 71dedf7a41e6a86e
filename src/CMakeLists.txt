# Lexing and diagnostics, compiled once into each of the two libraries.
add_library(infuse_syntax OBJECT syntax/report.cpp syntax/suggest.cpp syntax/utf8.cpp)
infuse_configure_component(infuse_syntax)

if(INFUSE_BUILD_ADAPT AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/adapt/CMakeLists.txt)
  add_subdirectory(adapt)
endif()
if(INFUSE_BUILD_COMMAND)
  add_subdirectory(cli)
endif()
