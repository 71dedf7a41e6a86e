# The readers, compiled once into infuse::read and into the command, which also uses what that hides.
add_library(infuse_readers OBJECT
  folding.cpp reader.cpp
  bytes/encoding.cpp bytes/input_file.cpp bytes/lines.cpp bytes/other_formats.cpp bytes/text_source.cpp bytes/unpack.cpp
  time/iso_times.cpp time/known_days.cpp time/local_times.cpp time/time_counts.cpp time/time_evidence.cpp time/time_formats.cpp
  time/times.cpp
  fields/cells.cpp fields/columns.cpp fields/decimal_mark.cpp fields/field_options.cpp fields/key_spellings.cpp
  fields/record_parsers.cpp fields/time_columns.cpp
  block/line_block.cpp block/parsed_column.cpp block/vector_kernels.cpp
  csv/csv_reader.cpp csv/header.cpp csv/labels.cpp csv/plain_rows.cpp csv/row_splitter.cpp csv/table_rows.cpp
  csv/table_top.cpp
  json/json_items.cpp json/json_keys.cpp json/json_reader.cpp json/json_values.cpp json/line_protocol.cpp
  json/similar_lines.cpp
  messages/message_decoder.cpp messages/recording_reader.cpp messages/topics.cpp
  raw/raw_json.cpp raw/raw_rows.cpp raw/raw_table.cpp
  edit/row_editor.cpp edit/table_editor.cpp edit/json_editor.cpp
  stream/file_reader.cpp stream/file_stream.cpp stream/order_scan.cpp stream/sorted_stream.cpp stream/sorter.cpp
  stream/stream_tools.cpp stream/temporary_file.cpp stream/transcriber.cpp)
infuse_configure_component(infuse_readers)
set(reading_libraries simdjson::simdjson Iconv::Iconv ICU::i18n ICU::uc ZLIB::ZLIB Zstd::Zstd hwy::hwy RE2::RE2 absl::time)
target_link_libraries(infuse_readers PRIVATE ${reading_libraries} SnapshotHeaders::SnapshotHeaders)
# Our headers hold simdjson's parser, whose size depends on the definitions that its target gives.
target_link_libraries(infuse_readers PUBLIC simdjson::simdjson)
# In a larger unit, GCC runs out of its budget for inlining.
infuse_compile_apart(fields/key_spellings.cpp csv/plain_rows.cpp)
# It includes itself.
infuse_compile_apart(block/vector_kernels.cpp)

infuse_add_library(infuse_read read json/c_push.cpp $<TARGET_OBJECTS:infuse_readers>)
target_link_libraries(infuse_read PUBLIC infuse::infuse PRIVATE ${reading_libraries})
