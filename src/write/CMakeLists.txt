# The output formats and the report, for the command and the Python package.
add_library(infuse_writers STATIC episodes_csv.cpp events.cpp report/plots.cpp report/report.cpp)
infuse_configure_component(infuse_writers)
set_source_files_properties(report/plots.cpp report/report.cpp PROPERTIES UNITY_GROUP _)
target_include_directories(infuse_writers INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(infuse_writers PUBLIC infuse::infuse fmt::fmt)

# The report's page goes into the program as one string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.html report/page.css report/page.js)
file(READ report/page.css style)
file(READ report/page.js script)
file(READ report/page.html page)
string(CONFIGURE "${page}" page @ONLY)
configure_file(report/page.hpp.in generated/report_page.hpp @ONLY)
target_include_directories(infuse_writers SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
