// What some constraints read of the input, and how far back.
#pragma once

#include <map>
#include <set>
#include <span>

#include "language/program.hpp"

namespace infuse::partition {

/// A fed record type, or a managed context.
struct Input {
  bool managed = false;
  std::size_t number = 0;

  auto operator<=>(const Input&) const = default;
};

Input input_of(std::uint32_t context, const language::Program& program);
const RecordInfo& record_of(Input input, const language::Program& program);

class Needs {
 public:
  /// The constraints' alarms count too.
  Needs(std::span<const std::size_t> constraints, const language::Program& program);

  std::set<Input> inputs;
  std::set<std::uint32_t> contexts;
  std::set<std::pair<std::size_t, std::size_t>> lookbacks;  ///< Each is a record type and a number.
  std::set<std::size_t> types_with_series;
  std::vector<const language::Alarm*> alarms;

  /// Nothing before so long ago bears on what stands now, unless `unbounded` says why not.
  Duration reach{};
  std::string unbounded;

 private:
  void add_context(std::uint32_t context);
  void add_terms(const language::Expr& expr, std::span<const language::Variable> variables);
  void add_field(std::uint32_t context, std::size_t field);
  Duration reach_of(std::size_t type, std::size_t field);
  Duration reach_of(std::size_t type, const language::Expr& term);
  void note_unbounded(std::string cause);

  const language::Program& program_;
  std::map<std::pair<std::size_t, std::size_t>, std::optional<Duration>>
      field_reaches_;  // nothing while it is worked out
};

}  // namespace infuse::partition
