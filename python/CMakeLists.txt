find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# Only for the structs of Arrow's C interface. Nothing of Arrow is linked.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import pyarrow; print(pyarrow.get_include())"
  OUTPUT_VARIABLE arrow_headers OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

pybind11_add_module(_native NO_EXTRAS
  native/arrow_input.cpp native/arrow_output.cpp native/column_parser.cpp native/gil.cpp native/live.cpp native/module.cpp
  native/objects.cpp native/predicates.cpp native/run.cpp native/suggestion.cpp native/table_stream.cpp
  native/text_file.cpp native/values.cpp)
infuse_configure_component(_native)
target_include_directories(_native PRIVATE .)
target_include_directories(_native SYSTEM PRIVATE ${arrow_headers})
target_link_libraries(_native PRIVATE infuse_writers infuse_readers infuse_suggester)
target_link_options(_native PRIVATE -s)
install(TARGETS _native DESTINATION infuse COMPONENT python)
