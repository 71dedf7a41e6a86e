# The subcommands that take a machine.
target_sources(infuse_command PRIVATE verify.cpp)
target_link_libraries(infuse_command PRIVATE infuse::adapt)
target_compile_definitions(infuse_command PRIVATE INFUSE_WITH_ADAPT)
