add_executable(infuse_command
  bookmark.cpp check.cpp clean.cpp clean_totals.cpp console.cpp interrupt.cpp main.cpp messages.cpp outputs.cpp
  reporter.cpp row_output.cpp row_writer.cpp rule_commands.cpp run.cpp setup.cpp sources.cpp status.cpp suggest.cpp
  test.cpp why.cpp)
infuse_configure_component(infuse_command)
infuse_compile_apart(main.cpp)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)  # it only reads the arguments
set_target_properties(infuse_command PROPERTIES OUTPUT_NAME infuse)
target_link_libraries(infuse_command PRIVATE infuse_readers infuse_writers infuse_java_import infuse_rule_tests
  infuse_suggester CLI11::CLI11 SnapshotHeaders::SnapshotHeaders Threads::Threads)
target_compile_definitions(infuse_command PRIVATE INFUSE_VERSION="${PROJECT_VERSION}")

if(TARGET infuse::adapt)
  add_subdirectory(adapt)
endif()
if(TARGET infuse_server)
  add_subdirectory(serve)
endif()
