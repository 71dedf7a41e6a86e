// Two threads push readings into a service, which reports an alarm on its own thread.
#include <iostream>
#include <thread>

#include <infuse/infuse.hpp>
#include <infuse/service.hpp>

int main() {
  const infuse::Rules rules = infuse::Rules::parse(R"(
    record Reading per room { room: text, celsius: real }
    check Reading.celsius { cool "Too hot": value < 30 }
  )");

  const auto print = [](const infuse::AlarmEvent& event) {
    std::cout << event.alarm.name_with_key() << (event.opened() ? " opened\n" : " closed\n");
  };
  infuse::Service service{infuse::Checker{rules}, {.on_alarm = print}};

  const auto report = [&service](const char* room, double celsius) {
    if (!service.push("Reading", {{"room", room}, {"celsius", celsius}})) std::cerr << "the service has stopped\n";
  };
  std::thread attic{report, "attic", 31.5};
  std::thread hall{report, "hall", 21.0};
  attic.join();
  hall.join();
  service.stop();
}
