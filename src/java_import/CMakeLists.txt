# Converts the Java INFUSE's XML files, for the command.
add_library(infuse_java_import STATIC java_import.cpp xml_file.cpp)
infuse_configure_component(infuse_java_import)
target_link_libraries(infuse_java_import PUBLIC infuse::infuse PRIVATE LibXml2::LibXml2)
