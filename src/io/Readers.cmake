# The readers, compiled once into infuse::read and into the command, which also uses what that hides.
add_library(infuse_readers OBJECT
  cells.cpp columns.cpp csv_reader.cpp decimal_mark.cpp encoding.cpp field_options.cpp file_reader.cpp file_stream.cpp
  folding.cpp header.cpp input_file.cpp iso_times.cpp json_items.cpp json_keys.cpp json_reader.cpp key_spellings.cpp
  labels.cpp line_protocol.cpp lines.cpp local_times.cpp order_scan.cpp other_formats.cpp plain_rows.cpp reader.cpp
  record_parsers.cpp row_splitter.cpp sorted_stream.cpp sorter.cpp table_rows.cpp table_top.cpp text_source.cpp
  time_columns.cpp time_counts.cpp time_evidence.cpp time_formats.cpp times.cpp transcriber.cpp unpack.cpp)
infuse_configure_component(infuse_readers)
set(reading_libraries simdjson::simdjson Iconv::Iconv ICU::i18n ICU::uc ZLIB::ZLIB Zstd::Zstd SQLite::SQLite3 RE2::RE2 absl::time)
target_link_libraries(infuse_readers PRIVATE ${reading_libraries} SnapshotHeaders::SnapshotHeaders)
# In a larger unit, GCC runs out of its budget for inlining.
infuse_compile_apart(key_spellings.cpp plain_rows.cpp)

infuse_add_library(infuse_read read $<TARGET_OBJECTS:infuse_readers>)
set_target_properties(infuse_read PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(infuse_read PUBLIC infuse::infuse PRIVATE ${reading_libraries})
