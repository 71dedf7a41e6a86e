# The parts of `infuse serve`. Only the command links them.
add_library(infuse_server OBJECT address.cpp alertmanager.cpp board.cpp connection.cpp inbox.cpp journal.cpp log.cpp
  message_stream.cpp metrics.cpp output_topics.cpp packet_ids.cpp page.cpp publisher.cpp results.cpp
  retained_copies.cpp saved.cpp state_folder.cpp subscriber.cpp watch.cpp web_server.cpp)
infuse_configure_component(infuse_server)
target_link_libraries(infuse_server PUBLIC infuse_readers infuse_writers infuse::adapt prometheus-cpp::core Threads::Threads
  PRIVATE PkgConfig::Mosquitto PkgConfig::Httplib RE2::RE2 SnapshotHeaders::SnapshotHeaders)
