#include "expr/scope.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/access.hpp"

namespace infuse::plan {

std::optional<bool> Externs::call(std::uint32_t predicate, std::span<const detail::Argument> arguments) {
  std::string message = "it threw something that is no std::exception";
  try {
    return definitions_[predicate].call(arguments);
  } catch (const std::exception& error) {
    message = error.what();
  } catch (...) {
  }
  Failure failure{predicate, {}, std::move(message)};
  for (const detail::Argument& argument : arguments) {
    if (const auto* record = std::get_if<RecordView>(&argument)) {
      failure.records.push_back(&detail::Access::element(*record));
    }
  }
  const std::scoped_lock lock{mutex_};
  failures_.push_back(std::move(failure));
  return std::nullopt;
}

std::vector<Externs::Failure> Externs::take_failures() {
  const auto key = [](const Failure& failure) {
    std::vector<std::uint64_t> arrivals(failure.records.size());
    std::ranges::transform(failure.records, arrivals.begin(), &base::Element::arrival);
    return std::tuple{std::move(arrivals), failure.predicate, std::string_view{failure.message}};
  };
  std::ranges::sort(failures_, {}, key);
  failures_.erase(std::ranges::unique(failures_, {}, key).begin(), failures_.end());
  return std::exchange(failures_, {});
}

}  // namespace infuse::plan
