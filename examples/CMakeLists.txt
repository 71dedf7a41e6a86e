foreach(name flags quick_start sensor_loop service stuck_sensor thermostat warehouse)
  add_executable(${name} ${name}.cpp)
  infuse_configure(${name})
  target_link_libraries(${name} PRIVATE infuse::infuse)
  add_test(NAME example_${name} COMMAND ${name})
endforeach()

if(TARGET infuse::read)
  add_executable(check_file check_file.cpp)
  infuse_configure(check_file)
  target_link_libraries(check_file PRIVATE infuse::read)
endif()

if(TARGET infuse::write)
  add_executable(explain_and_report explain_and_report.cpp)
  infuse_configure(explain_and_report)
  target_link_libraries(explain_and_report PRIVATE infuse::write)
endif()

infuse_add_test(example_rules SOURCES rules_test.cpp LIBRARIES infuse::infuse)

if(TARGET infuse::adapt)
  add_subdirectory(machines)
endif()
