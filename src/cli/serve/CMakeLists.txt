# The subcommands that take a broker.
target_sources(infuse_command PRIVATE retire.cpp serve.cpp)
set_source_files_properties(retire.cpp serve.cpp TARGET_DIRECTORY infuse_command PROPERTIES UNITY_GROUP serve_)
target_link_libraries(infuse_command PRIVATE infuse_server)
target_compile_definitions(infuse_command PRIVATE INFUSE_WITH_SERVE)
