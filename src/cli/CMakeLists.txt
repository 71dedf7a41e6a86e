add_executable(infuse_command
  bookmark.cpp check.cpp clean.cpp cleaner.cpp console.cpp feeder.cpp feeder_live.cpp input_file.cpp interrupt.cpp main.cpp
  plots.cpp report.cpp reporter.cpp rule_commands.cpp run.cpp setup.cpp sources.cpp transcriber.cpp)
infuse_configure_component(infuse_command)
infuse_compile_apart(feeder.cpp main.cpp)
set_target_properties(infuse_command PROPERTIES OUTPUT_NAME infuse)
target_link_libraries(infuse_command PRIVATE infuse_io CLI11::CLI11 SnapshotHeaders::SnapshotHeaders Threads::Threads)
target_compile_definitions(infuse_command PRIVATE INFUSE_VERSION="${PROJECT_VERSION}")

# The report's page goes into the program as one string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.html page/page.css page/page.js)
file(READ page/page.css style)
file(READ page/page.js script)
file(READ page/page.html page)
string(CONFIGURE "${page}" page @ONLY)
configure_file(page/page.hpp.in generated/report_page.hpp @ONLY)
target_include_directories(infuse_command SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

if(TARGET infuse::adapt)
  add_subdirectory(adapt)
endif()
