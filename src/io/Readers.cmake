# The readers, compiled once into infuse::read and into the command, which also uses what that hides.
add_library(infuse_readers OBJECT
  cells.cpp columns.cpp csv_reader.cpp encoding.cpp file_reader.cpp file_stream.cpp header.cpp input_file.cpp
  json_items.cpp json_keys.cpp json_reader.cpp labels.cpp lines.cpp iso_times.cpp local_times.cpp order_scan.cpp
  plain_rows.cpp reader.cpp row_splitter.cpp sorted_stream.cpp sorter.cpp table_rows.cpp time_formats.cpp times.cpp
  transcriber.cpp unpack.cpp)
infuse_configure_component(infuse_readers)
set(reading_libraries simdjson::simdjson Iconv::Iconv ICU::i18n ICU::uc ZLIB::ZLIB Zstd::Zstd SQLite::SQLite3 RE2::RE2 CCTZ::CCTZ)
target_link_libraries(infuse_readers PRIVATE ${reading_libraries})
# In a larger unit, GCC runs out of its budget for inlining.
infuse_compile_apart(plain_rows.cpp)

infuse_add_library(infuse_read read $<TARGET_OBJECTS:infuse_readers>)
set_target_properties(infuse_read PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(infuse_read PUBLIC infuse::infuse PRIVATE ${reading_libraries})
