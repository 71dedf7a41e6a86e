add_executable(validate_rules validate_rules.cpp)
infuse_configure(validate_rules)
target_link_libraries(validate_rules PRIVATE infuse::adapt)

add_test(NAME example_validate_rules COMMAND validate_rules)
set_tests_properties(example_validate_rules PROPERTIES PASS_REGULAR_EXPRESSION
  "Mute: accepted.*Unmute: refused.*cycle.*Wake: refused.*did you mean 'in_meeting'.*Ring: accepted")

add_executable(heater heater.cpp)  # the manual's test runs it
infuse_configure(heater)
target_link_libraries(heater PRIVATE infuse::adapt infuse::infuse)
