add_executable(infuse_bench_adapt main.cpp)
infuse_configure(infuse_bench_adapt)
target_link_libraries(infuse_bench_adapt PRIVATE infuse::adapt fmt::fmt)
target_compile_definitions(infuse_bench_adapt PRIVATE
  INFUSE_PHONE_ADAPTER="${PROJECT_SOURCE_DIR}/examples/machines/phone_adapter.machine")
