// Gives each series a limit that suits it, in few enough lines that a person can still read them.
#pragma once

#include <functional>
#include <string>

#include "suggest/limits.hpp"
#include "suggest/measures.hpp"

namespace infuse::suggest {

/// Series whose samples are taken together.
using Pool = std::vector<const SeriesSamples*>;
using Estimator = std::function<std::optional<Limit>(const Pool&)>;

/// One limit for all series, or a few that depend on one field of the key.
struct SeriesLimits {
  struct Exception {
    std::vector<std::string> keys;
    Limit limit;
  };

  Limit usual;  ///< It holds for every series that is not listed, also for a new one.
  std::vector<Exception> exceptions = {};
  std::size_t key_part = 0;

  [[nodiscard]] Limit loosest() const;
};

/// The pools that get limits of their own, under the values of that part of the key. If there are too many to list, or
/// if they are too small, all the series are one pool with no name.
std::vector<std::pair<std::string, Pool>> pools_of(const Measures& measures, std::size_t key_part);

/// It is nothing if the estimator gives nothing even for all series together.
std::optional<SeriesLimits> limits_by_series(const Measures& measures, const Estimator& estimate);

/// Writes limits into tests, and keeps the functions that those call.
class LimitWriter {
 public:
  using Spelling = std::function<std::string(const Limit&)>;

  explicit LimitWriter(std::vector<std::string> key_fields) : key_fields_(std::move(key_fields)) {}

  /// It gives a literal, or else a call of a new function of that name. The key's field gets the prefix.
  std::string term(const SeriesLimits& limits, const std::string& name, const Spelling& spell,
                   std::string_view prefix = "");

  [[nodiscard]] const std::string& functions() const { return functions_; }

 private:
  std::vector<std::string> key_fields_;
  std::string functions_;
};

}  // namespace infuse::suggest
