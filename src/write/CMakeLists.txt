# Results as JSON, and the report. They are compiled once, into infuse::write and into the front ends.
add_library(infuse_writers OBJECT episodes_csv.cpp events.cpp json.cpp report/episodes.cpp report/plots.cpp report/report.cpp)
infuse_configure_component(infuse_writers)
target_include_directories(infuse_writers INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(infuse_writers PUBLIC infuse::infuse fmt::fmt)

infuse_add_library(infuse_write write $<TARGET_OBJECTS:infuse_writers>)
set_target_properties(infuse_write PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(infuse_write PUBLIC infuse::infuse)

# The report's page goes into the program as one string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.html report/page.css report/page.js)
file(READ report/page.css style)
file(READ report/page.js script)
file(READ report/page.html page)
string(CONFIGURE "${page}" page @ONLY)
configure_file(report/page.hpp.in generated/report_page.hpp @ONLY)
target_include_directories(infuse_writers SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
