#include "columns/good_records.hpp"

#include <algorithm>

namespace infuse::columns {

GoodRecords::GoodRecords(const language::Program& program, const plan::Plan& plan, Rows& rows,
                         const ForEachAlarmKey& for_each_alarm_key)
    : program_(program), plan_(plan), rows_(rows), groups_by_constraint_(program.constraints.size()) {
  for (const plan::GoodRecordPlan& own : plan.columns->good_records) {
    Rows::Key& key = rows.key(own.key);
    auto group = std::ranges::find(groups_, &key, &Group::key);
    if (group == groups_.end()) group = groups_.insert(group, {&key});
    groups_by_constraint_[own.constraint].push_back(static_cast<std::size_t>(group - groups_.begin()));
    for_each_alarm_key(own.alarm,
                       [&](std::span<const Value> values) { note_open(*group, key.ids.find(values), own.constraint); });
  }
}

std::uint32_t GoodRecords::declared(std::uint32_t constraint) const {
  const std::size_t count = program_.constraints.size();
  return constraint < count ? constraint : plan_.doubts[constraint - count].constraint;
}

void GoodRecords::note_open(Group& group, KeyId key, std::uint32_t constraint) {
  group.open.resize(group.key->ids.size());
  std::vector<std::uint32_t>& open = group.open[key];
  group.open_keys += open.empty() ? 1 : 0;
  if (std::ranges::count(open, constraint) == 0) open.push_back(constraint);
}

void GoodRecords::close_where_good(Group& group, RowNumber row, std::span<const Finding* const> raised) {
  std::vector<std::uint32_t>& open = group.open[group.key->of_row[row]];
  std::erase_if(open, [&](std::uint32_t constraint) {
    const std::optional<language::Test>& test = program_.constraints[constraint].test;
    if (test) return base::equal(rows_.value(row, test->outcome), true);
    return std::ranges::none_of(raised,
                                [&](const Finding* finding) { return declared(finding->constraint) == constraint; });
  });
  group.open_keys -= open.empty() ? 1 : 0;
}

std::span<const std::uint32_t> GoodRecords::pick(std::span<const Finding> findings) {
  picked_.clear();
  raisings_.clear();
  for (const Finding& finding : findings) {
    if (finding.raised && !groups_by_constraint_[declared(finding.constraint)].empty()) raisings_.push_back(&finding);
  }
  const auto has_open_keys = [](const Group& group) { return group.open_keys > 0; };
  if (raisings_.empty() && std::ranges::none_of(groups_, has_open_keys)) return picked_;

  for (Group& group : groups_) group.open.resize(group.key->ids.size());
  auto next = raisings_.begin();
  for (std::uint32_t place = 0; place < rows_.batch_size(); ++place) {
    const RowNumber row = rows_.batch_start() + place;
    const auto first = next;
    while (next != raisings_.end() && (*next)->moment.value == place) ++next;

    for (Group& group : groups_) {
      if (group.open[group.key->of_row[row]].empty()) continue;
      if (picked_.empty() || picked_.back() != place) picked_.push_back(place);
      close_where_good(group, row, {first, next});
    }
    for (const Finding* raising : std::span{first, next}) {
      if (raising->constraint >= program_.constraints.size()) continue;
      for (const std::size_t group : groups_by_constraint_[raising->constraint])
        note_open(groups_[group], groups_[group].key->of_row[row], raising->constraint);
    }
  }
  return picked_;
}

}  // namespace infuse::columns
