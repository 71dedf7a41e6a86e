if(INFUSE_BUILD_COMMAND OR INFUSE_BUILD_PYTHON)
  include(Writers.cmake)
endif()
if(INFUSE_BUILD_COMMAND OR INFUSE_BUILD_READ OR INFUSE_BUILD_PYTHON)
  include(Readers.cmake)
endif()

# All that the command has for files.
if(INFUSE_BUILD_COMMAND)
  add_library(infuse_io STATIC $<TARGET_OBJECTS:infuse_readers> java_import.cpp xml_file.cpp)
  infuse_configure_component(infuse_io)
  target_link_libraries(infuse_io PUBLIC infuse_writers PRIVATE ${reading_libraries} LibXml2::LibXml2)
endif()
