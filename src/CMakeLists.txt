# Lexing and diagnostics, compiled once into each of the two libraries.
add_library(infuse_syntax OBJECT syntax/report.cpp syntax/suggest.cpp syntax/utf8.cpp)
infuse_configure_component(infuse_syntax)

infuse_add_library(infuse infuse
  checker/batch.cpp checker/checker.cpp checker/constraints.cpp checker/core.cpp checker/intake.cpp
  checker/predicates.cpp checker/printing.cpp checker/results.cpp checker/rules.cpp checker/source.cpp
  data/element.cpp data/values.cpp data/workers.cpp
  join/join_engine.cpp join/table.cpp
  language/builtins.cpp language/expr.cpp language/literals.cpp language/parser.cpp language/program.cpp
  language/spelling.cpp language/typing.cpp
  plan/clauses.cpp plan/contexts.cpp plan/explain.cpp plan/guards.cpp plan/join_plan.cpp plan/router.cpp
  plan/scope.cpp plan/shape.cpp plan/term.cpp plan/test.cpp
  pool/fed_contexts.cpp pool/managed_contexts.cpp pool/pool.cpp
  schedule/arranger.cpp
  tree/evaluator.cpp tree/links.cpp tree/members.cpp tree/tree_engine.cpp)
target_link_libraries(infuse PRIVATE TBB::tbb)

string(TOUPPER "CMAKE_CXX_FLAGS_${CMAKE_BUILD_TYPE}" build_type_flags)
if("${CMAKE_CXX_FLAGS} ${${build_type_flags}}" MATCHES "-fsanitize=thread")
  set_source_files_properties(data/workers.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread COMPILE_DEFINITIONS INFUSE_THREAD_SANITIZER)
endif()

if(INFUSE_BUILD_ADAPT)
  add_subdirectory(adapt)
endif()
if(INFUSE_BUILD_COMMAND)
  add_subdirectory(io)
  add_subdirectory(cli)
endif()
