# The subcommands that take a machine.
target_sources(infuse_command PRIVATE drive.cpp machines.cpp verify.cpp)
set_source_files_properties(drive.cpp machines.cpp verify.cpp TARGET_DIRECTORY infuse_command PROPERTIES UNITY_GROUP adapt_)
target_link_libraries(infuse_command PRIVATE infuse::adapt)
target_compile_definitions(infuse_command PRIVATE INFUSE_WITH_ADAPT)
