infuse_add_library(infuse_adapt adapt
  configuration.cpp domain.cpp findings.cpp model.cpp time_budget.cpp verify.cpp
  language/inspection.cpp language/machine.cpp language/parser.cpp language/resolve.cpp language/type_inference.cpp
  methods/enumerative.cpp methods/global.cpp methods/local.cpp methods/matrix.cpp methods/reachable.cpp
  output/dot.cpp output/json.cpp output/pddl.cpp output/pddl_terms.cpp output/reasons.cpp output/replay.cpp
  output/spelling.cpp output/text.cpp
  runner/core.cpp runner/runner.cpp runner/saved.cpp runner/setup.cpp
  running/breadth_first_search.cpp running/check_context.cpp running/claims.cpp running/cycles.cpp running/dynamics.cpp
  running/hazards.cpp running/orders.cpp running/recovery.cpp running/rules.cpp running/scope.cpp running/tracer.cpp
  symbolic/buddy.cpp symbolic/counter.cpp symbolic/demands.cpp symbolic/depth_first_loops.cpp symbolic/encoding.cpp
  symbolic/environment.cpp symbolic/loops.cpp symbolic/reach.cpp symbolic/sketch.cpp symbolic/variable_order.cpp)
target_link_libraries(infuse_adapt PRIVATE BuDDy::BuDDy $<BUILD_INTERFACE:SnapshotHeaders::SnapshotHeaders>)
infuse_compile_apart(language/parser.cpp)
