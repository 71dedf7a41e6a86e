# Results as JSON, and the report. They are compiled once, into infuse::write and into the front ends.
add_library(infuse_writers OBJECT episodes_csv.cpp events.cpp json.cpp
  report/curve.cpp report/devices.cpp report/episodes.cpp report/plots.cpp report/report.cpp)
infuse_configure_component(infuse_writers)
target_include_directories(infuse_writers INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(infuse_writers PUBLIC infuse::infuse fmt::fmt)

infuse_add_library(infuse_write write $<TARGET_OBJECTS:infuse_writers>)
set_target_properties(infuse_write PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(infuse_write PUBLIC infuse::infuse)

# The report's page goes into the program as one string, with the library that draws its plots.
function(infuse_read_for_page variable)
  set(text "")
  foreach(path IN LISTS ARGN)
    file(READ ${path} part)
    string(APPEND text "${part}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

infuse_read_for_page(library ${INFUSE_DYGRAPHS})
string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" library "${library}")
infuse_read_for_page(style report/page/page.css)
infuse_read_for_page(script report/page/common.js report/page/summary.js report/page/plots.js report/page/table.js
  report/page/episode.js report/page/view.js)
infuse_read_for_page(page report/page/page.html)
string(CONFIGURE "${page}" page @ONLY)
configure_file(report/page.hpp.in generated/report_page.hpp @ONLY)
target_include_directories(infuse_writers SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
