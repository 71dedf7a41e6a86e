#pragma once

#include <string>
#include <vector>

struct Figure {
  std::string name;
  double value;
  std::string unit;
  std::string remark{};
  double target = 0;  ///< The most that it should be, if it has one.
};

/// Of the method `running`, and of the runner beside the checker.
std::vector<Figure> measure_running(bool quick);
