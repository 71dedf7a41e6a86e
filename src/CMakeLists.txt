# Lexing and diagnostics, compiled once into each of the libraries.
add_library(infuse_syntax OBJECT syntax/report.cpp syntax/stack.cpp syntax/suggest.cpp
  syntax/system_${INFUSE_SYSTEM}.cpp syntax/units.cpp syntax/utf8.cpp)
infuse_configure_component(infuse_syntax)
target_link_libraries(infuse_syntax PRIVATE absl::strings)

# In the order of their dependencies: a folder uses only those above it.
infuse_add_library(infuse infuse
  base/calendar.cpp base/column.cpp base/element.cpp base/format.cpp base/polygon.cpp base/text_room.cpp base/time_format.cpp
  base/values.cpp base/vector_targets.cpp base/workers.cpp
  language/alarms.cpp language/builtins.cpp language/checks.cpp language/clock_tests.cpp language/computation.cpp
  language/constants.cpp language/definitions.cpp language/doubt.cpp
  language/equivalence.cpp language/expr.cpp language/field_reading.cpp language/hints.cpp language/links.cpp
  language/literals.cpp language/parser.cpp language/program.cpp language/resolutions.cpp language/spelling.cpp
  language/symbols.cpp language/text_keys.cpp language/topics.cpp language/typing.cpp language/typing_alarms.cpp language/typing_calls.cpp
  language/typing_history.cpp language/typing_series.cpp
  expr/box_filter.cpp expr/clock.cpp expr/condition_trie.cpp expr/externs.cpp expr/fused.cpp expr/key.cpp expr/ranges.cpp expr/term.cpp
  expr/test.cpp
  aggregate/accumulator.cpp aggregate/exact_sum.cpp
  reason/reasons.cpp reason/wording.cpp
  plan/aggregate_builder.cpp plan/aggregation.cpp plan/clauses.cpp plan/column_plan.cpp plan/common_subplans.cpp plan/guards.cpp
  plan/layout_builder.cpp plan/meetings.cpp plan/network_builder.cpp plan/paths.cpp plan/plan.cpp plan/queries.cpp
  plan/required_values.cpp plan/silence.cpp plan/search_builder.cpp plan/shape.cpp plan/shard_key.cpp plan/strategy.cpp
  plan/time_uses.cpp plan/unknowns.cpp
  partition/needs.cpp partition/partition_keys.cpp partition/partitions.cpp
  diagnose/contradictions.cpp diagnose/explain.cpp diagnose/near_miss.cpp diagnose/warnings.cpp
  store/chunk.cpp store/store.cpp
  index/large_bucket.cpp index/r_tree.cpp
  series/series_saving.cpp series/series_table.cpp series/term_column.cpp series/term_states.cpp
  window/computed_fields.cpp window/delta_log.cpp window/fed_contexts.cpp window/jump_guard.cpp
  window/managed_contexts.cpp
  ops/clock_reader.cpp
  join/join_shard.cpp join/keyed_summary.cpp
  paper/arranger.cpp paper/evaluator.cpp paper/links.cpp paper/members.cpp paper/tree_engine.cpp
  state/coverage.cpp state/migration.cpp state/retire.cpp state/rewind.cpp state/state.cpp
  resolve/disputes.cpp resolve/resolver.cpp resolve/victim_picker.cpp
  columns/chains.cpp columns/column_engine.cpp columns/computed_columns.cpp columns/constraints.cpp columns/cover.cpp
  columns/departures.cpp columns/good_records.cpp columns/kernels_by_row.cpp columns/kernels_terms.cpp
  columns/kernels_tests.cpp columns/key_ids.cpp columns/keyed_aggregate.cpp columns/pair_join.cpp columns/rows.cpp
  columns/steps.cpp columns/verdict_groups.cpp
  timeline/timeline.cpp timeline/timeline_clock.cpp timeline/timeline_columns.cpp timeline/timeline_contents.cpp
  timeline/timeline_push.cpp timeline/timeline_suspects.cpp
  alarm/alarm_state.cpp alarm/alarms.cpp alarm/alarms_saving.cpp
  runtime/column_choice.cpp runtime/core.cpp runtime/delivery.cpp runtime/errors.cpp runtime/intake.cpp runtime/operators.cpp runtime/pipeline.cpp
  runtime/pipeline_state.cpp runtime/predicates.cpp
  snapshot/frame.cpp snapshot/reader.cpp snapshot/writer.cpp
  api/batch.cpp api/checker.cpp api/subjects.cpp api/why.cpp api/printing.cpp api/results.cpp api/rules.cpp
  api/source.cpp api/state_file.cpp
  job/job.cpp job/live_clock.cpp job/loading.cpp job/merge.cpp job/part_cursor.cpp job/prefetch.cpp job/saver.cpp
  job/service.cpp job/stray_finder.cpp job/summary.cpp job/tally.cpp
  c/calls.cpp c/checker.cpp c/results.cpp c/rules.cpp c/values.cpp)
target_link_libraries(infuse PRIVATE TBB::tbb RE2::RE2 absl::int128 absl::time $<BUILD_INTERFACE:SnapshotHeaders::SnapshotHeaders>)
infuse_compile_apart(job/service.cpp language/hints.cpp language/parser.cpp aggregate/exact_sum.cpp plan/shape.cpp
  window/delta_log.cpp)

# In a larger unit, GCC runs out of its budget for inlining before it reaches a record's way in.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  infuse_compile_apart(timeline/timeline_push.cpp store/store.cpp join/join_shard.cpp)
endif()

string(TOUPPER "CMAKE_CXX_FLAGS_${CMAKE_BUILD_TYPE}" build_type_flags)
if("${CMAKE_CXX_FLAGS} ${${build_type_flags}}" MATCHES "-fsanitize=thread")
  set_source_files_properties(base/workers.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS INFUSE_THREAD_SANITIZER)
endif()

if(INFUSE_BUILD_ADAPT)
  add_subdirectory(adapt)
endif()
if(INFUSE_BUILD_COMMAND OR INFUSE_BUILD_READ OR INFUSE_BUILD_PYTHON)
  add_subdirectory(read)
endif()
if(INFUSE_BUILD_COMMAND OR INFUSE_BUILD_WRITE OR INFUSE_BUILD_PYTHON)
  add_subdirectory(write)
endif()
if(INFUSE_BUILD_COMMAND OR INFUSE_BUILD_PYTHON)
  add_subdirectory(suggest)
endif()
if(INFUSE_BUILD_SERVE)
  add_subdirectory(serve)
endif()
if(INFUSE_BUILD_COMMAND)
  add_subdirectory(java_import)
  add_subdirectory(rule_tests)
  add_subdirectory(cli)
endif()
