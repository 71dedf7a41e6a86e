#pragma once

#include <functional>

#include "columns/findings.hpp"
#include "columns/truths.hpp"
#include "plan/plan.hpp"

namespace infuse::columns {

/// Visits the keys that one alarm has anything for.
using ForEachAlarmKey =
    std::function<void(std::uint32_t alarm, const std::function<void(std::span<const Value>)>& visit)>;

/// An alarm that closes at its key's next good record must be shown the records of its open keys. This picks those out,
/// so that no element is made for the others.
class GoodRecords {
 public:
  GoodRecords(const language::Program& program, const plan::Plan& plan, Rows& rows,
              const ForEachAlarmKey& for_each_alarm_key);

  /// It takes the batch's findings, and gives the places of the rows to show, in order.
  std::span<const std::uint32_t> pick(std::span<const Finding> findings);

 private:
  /// The alarms that have one key.
  struct Group {
    Rows::Key* key;
    std::vector<std::vector<std::uint32_t>> open =
        {};  // For each key id, it lists the constraints whose alarms may be open.
    std::size_t open_keys = 0;
  };

  void note_open(Group& group, KeyId key, std::uint32_t constraint);
  void close_where_good(Group& group, RowNumber row, std::span<const Finding* const> raised);
  [[nodiscard]] std::uint32_t declared(std::uint32_t constraint) const;

  const language::Program& program_;
  const plan::Plan& plan_;
  Rows& rows_;
  std::vector<Group> groups_;
  std::vector<std::vector<std::size_t>> groups_by_constraint_;
  std::vector<const Finding*> raisings_;
  std::vector<std::uint32_t> picked_;
};

}  // namespace infuse::columns
