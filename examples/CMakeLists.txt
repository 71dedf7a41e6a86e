foreach(name quick_start sensor_loop stuck_sensor thermostat warehouse)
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

infuse_add_test(example_rules SOURCES rules_test.cpp LIBRARIES infuse::infuse)

add_subdirectory(gateway)
if(TARGET infuse::adapt)
  add_subdirectory(machines)
endif()
