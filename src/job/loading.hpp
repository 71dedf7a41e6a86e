#pragma once

#include <map>
#include <set>

#include <infuse/checker.hpp>
#include <infuse/stream.hpp>

namespace infuse::job {

/// Works out the changes that make some managed contexts hold what a stream adds to them.
class Loading {
 public:
  Loading(const Checker& checker, const std::vector<std::string>& contexts, const RecordStream& stream);

  /// Throws ReadError for an entry that is no sound addition, or whose id has come before.
  void add(const StreamPart& part);

  /// It is never 0.
  [[nodiscard]] std::uint64_t digest() const { return digest_ | 1; }

  /// It is called after the last part. It adds the removal of each element that the stream has not named.
  Batch take_changes();

 private:
  struct Context {
    std::set<std::string> named;
    std::map<std::string, std::string> unnamed;  ///< The ids and values of the present elements that are not named yet.
  };

  [[noreturn]] void fail(std::uint64_t tag, std::string_view context, std::string_view why) const;

  Rules rules_;
  const RecordStream& stream_;
  std::map<std::string, Context, std::less<>> contexts_;
  Batch changes_;
  std::uint64_t digest_ = 0;
};

}  // namespace infuse::job
