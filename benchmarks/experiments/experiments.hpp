// The experiments that need the C++ API. Each prints a table as tab-separated values, for benchmarks/harness to read,
// and throws if its contenders did not find the same violations.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <infuse/infuse.hpp>

namespace bench {

using Arguments = std::span<const std::string>;
using Clock = std::chrono::steady_clock;

void shapes(Arguments arguments);
void calls(Arguments arguments);
void latency(Arguments arguments);
void snapshots(Arguments arguments);
void structure(Arguments arguments);
void sets(Arguments arguments);
void plumbing(Arguments arguments);
void predicate(Arguments arguments);
void replay(Arguments arguments);

double seconds_of(const auto& work) {
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double>{Clock::now() - start}.count();
}

inline double percentile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  return samples.at(static_cast<std::size_t>(share * static_cast<double>(samples.size() - 1)));
}

inline double median(const std::vector<double>& samples) { return percentile(samples, 0.5); }

/// The distinct violations that were raised, each by its constraint and ids.
class Findings {
 public:
  void add(const infuse::Outcome& outcome) {
    for (const infuse::Event& event : outcome.events) {
      std::string name = event.violation.constraint();
      for (const infuse::Binding& binding : event.violation.bindings()) name += ' ' + binding.record.id();
      names_.insert(std::move(name));
    }
  }

  void add(std::string name) { names_.insert(std::move(name)); }

  void require_same(const Findings& other) const {
    if (names_ != other.names_) throw std::runtime_error("the contenders found different violations");
  }

  [[nodiscard]] const std::set<std::string>& names() const { return names_; }

 private:
  std::set<std::string> names_;
};

/// The records of a file, in memory.
struct Recording {
  struct Row {
    const infuse::RecordInfo* record;
    infuse::Fields fields;
    infuse::Time time;
  };

  Recording(const infuse::Rules& rules, const std::string& path);

  /// With its position in the file for an id, so that dropping one renames no other.
  void append(std::size_t index, infuse::Batch& batch) const;

  std::vector<Row> rows;
};

}  // namespace bench
