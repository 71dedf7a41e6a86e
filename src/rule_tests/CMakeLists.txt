# The tests that users write for their rules, for the command `infuse test`.
add_library(infuse_rule_tests OBJECT binding.cpp entries.cpp judge.cpp parser.cpp run.cpp)
infuse_configure_component(infuse_rule_tests)
infuse_compile_apart(parser.cpp)
target_link_libraries(infuse_rule_tests PRIVATE infuse::infuse infuse_readers fmt::fmt)
