# Reading and writing files. It belongs to the command, so the library needs none of its dependencies.
add_library(infuse_io STATIC
  cells.cpp columns.cpp csv_reader.cpp episodes_csv.cpp events.cpp java_import.cpp json_reader.cpp lines.cpp
  plain_rows.cpp reader.cpp row_splitter.cpp times.cpp)
infuse_configure_component(infuse_io)
target_include_directories(infuse_io INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(infuse_io PUBLIC infuse::infuse fmt::fmt PRIVATE simdjson::simdjson pugixml::pugixml Iconv::Iconv)
infuse_compile_apart(json_reader.cpp)
