// The values that a rule reads, around each episode, for the report.
//
// The input may be a pipe, so it is seen once. Each source of records keeps its last few points, and an episode that
// opens starts from those and goes on collecting, more and more thinly, until a little after it closes.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <unordered_map>

#include <infuse/checker.hpp>

#include "api/subjects.hpp"
#include "syntax/json.hpp"

namespace infuse::io {

class Plot {
 public:
  static constexpr std::size_t max_fields = 4;

  struct Point {
    Time time;
    std::array<double, max_fields> values;  ///< NaN for missing.
  };

  Plot(const api::Subject& subject, std::string source, std::vector<Point> before, std::vector<Time> blamed);

  /// False once it wants no more.
  bool add(const Point& point);
  void close() { closed_ = true; }
  [[nodiscard]] syntax::Json json() const;

 private:
  const api::Subject& subject_;
  std::string source_;
  std::vector<Point> points_;
  std::vector<Time> blamed_;
  std::size_t before_;
  std::size_t stride_ = 1;
  std::size_t seen_ = 0;
  std::size_t after_ = 0;
  bool closed_ = false;
};

class Plots {
 public:
  explicit Plots(const Rules& rules);

  void note(RecordView record);

  /// It starts a plot of the newest record that the alarm blames, or gives null if there is nothing to draw.
  std::shared_ptr<Plot> start(const Alarm& alarm);

 private:
  struct History {
    std::vector<Plot::Point> recent;
    std::vector<std::shared_ptr<Plot>> collecting;
  };

  struct Topic {
    api::Subject subject;
    std::size_t time_field;
    std::unordered_map<std::string, History> sources;
  };

  std::vector<std::unique_ptr<Topic>> topics_;
  std::multimap<const AlarmInfo*, Topic*> by_alarm_;
  std::size_t sources_ = 0;
};

/// As JSON: milliseconds since 1970, or null.
syntax::Json json_time(std::optional<Time> time);

}  // namespace infuse::io
