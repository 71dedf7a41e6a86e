#include "runtime/intake.hpp"

#include "store/refusals.hpp"

namespace infuse::runtime {

using store::Input;
using Kind = Input::Kind;

void Intake::fetch_chunk() {
  const store::Chunk* const next = *more_ ? (*more_)() : nullptr;
  if (next == nullptr) {
    more_ = nullptr;
    return;
  }
  chunk_ = next;
  rest_ = next->inputs();
}

Intake::Inputs Intake::slice_of(Inputs inputs, std::size_t most) {
  inputs = inputs.first(std::min(inputs.size(), most));
  const auto breaks_the_run = [](const Input& before, const Input& input) {
    return input.kind != before.kind || input.target != before.target || input.faulty || input.has_refused_values ||
           input.row != before.row + 1;
  };
  const auto last = std::ranges::adjacent_find(inputs, breaks_the_run);
  return last == inputs.end() ? inputs : Inputs{inputs.begin(), last + 1};
}

/// Where the records after the first are at hand, a wrong first time is refused before anything has believed it.
bool Intake::refuse_stray_start() {
  const Input& input = rest_.front();
  const Time time = chunk_->time_of(input);
  if (input.kind != Kind::push || time == window::no_time) return false;
  std::vector<Time> following;
  for (const Input& later : rest_.subspan(1)) {
    if (following.size() > window::records_that_agree) break;
    if (later.kind == Kind::push && chunk_->time_of(later) != window::no_time)
      following.push_back(chunk_->time_of(later));
  }
  if (!timeline_.jump_guard().is_stray_start(time, following)) return false;
  ++pushed_;
  const Value id = chunk_->label(input).id;
  timeline_.note(store::refuse(Refusal::Reason::too_far_ahead, {id.missing() ? Value{pushed_} : id, input.tag},
                               fmt::format("too far ahead: its time is {}, and the records after it go on from {}",
                                           to_string(time), to_string(std::ranges::min(following)))),
                 index_);
  rest_ = rest_.subspan(1);
  ++index_;
  return true;
}

bool Intake::start_pushing() {
  if (rest_.front().kind != Kind::push || rest_.front().faulty) return false;
  if (rest_.front().has_refused_values) refuse_values(rest_.front());
  const Inputs slice = slice_of(rest_, slice_size_);
  store::Store& store = stores_[slice.front().target];
  store.make(*chunk_, slice, pushed_ + 1, made_);
  layout_ = &layouts_.types[slice.front().target];
  if (!layout_->is_finished_in_turn) store.mark(made_, std::nullopt, scope_);
  made_rest_ = made_;
  pushed_ += slice.size();
  rest_ = rest_.subspan(slice.size());
  return true;
}

bool Intake::take_as_columns(std::size_t most_rows) {
  const Input& first = rest_.front();
  if (first.kind != Kind::push || first.faulty) {
    take_other();
    return true;
  }

  if (!timeline_.fits_columns(chunk_->time_of(first))) return false;
  if (first.has_refused_values) refuse_values(first);
  const std::size_t count = timeline_.push_columns(*chunk_, slice_of(rest_, most_rows), pushed_ + 1);
  rest_ = rest_.subspan(count);
  pushed_ += count;
  index_ += count;
  return true;
}

void Intake::take_other() {
  const Input& input = rest_.front();
  const std::size_t count = input.kind == Kind::group ? 1 + input.row : 1;
  const Value id = chunk_->label(input).id;
  if (input.kind == Kind::push) {
    ++pushed_;
    refuse(input, id.missing() ? Value{pushed_} : id);
  } else if (input.kind == Kind::advance) {
    timeline_.advance(id.get<Time>());
  } else {
    change(input.kind == Kind::group ? rest_.subspan(1, input.row) : rest_.first(1));
  }
  rest_ = rest_.subspan(count);
  ++index_;
}

void Intake::change(Inputs group) {
  added_ += static_cast<std::uint64_t>(std::ranges::count(group, Kind::add, &Input::kind));
  if (const auto faulty = std::ranges::find(group, true, &Input::faulty); faulty != group.end())
    return refuse(*faulty, chunk_->label(*faulty).id);
  edits_.clear();
  while (!group.empty()) {
    const Inputs slice = slice_of(group, slice_size_);
    const std::uint32_t context = slice.front().target;
    made_.assign(slice.size(), nullptr);
    if (slice.front().kind == Kind::add) make_added(slice);
    for (std::size_t i = 0; i < slice.size(); ++i)
      edits_.push_back({context, std::string{chunk_->text(slice[i].id)}, slice[i].tag, made_[i]});
    group = group.subspan(slice.size());
  }
  timeline_.change(edits_, index_);
}

void Intake::make_added(Inputs slice) {
  const std::uint32_t context = slice.front().target;
  const std::size_t type = program_.type_of(context);
  stores_[type].make(*chunk_, slice, 0, made_);
  const plan::ElementLayout& layout = layouts_.types[type];
  if (!layout.is_finished_in_turn) return stores_[type].mark(made_, context, scope_);
  for (base::Element*& element : made_) element = timeline_.computed().finish(element, layout, context);
}

/// Such an input is the first of its slice, so its refusals come just before its own results.
void Intake::refuse_values(const Input& input) {
  const Value id = chunk_->label(input).id;
  const Label label{id.missing() ? Value{pushed_ + 1} : id, input.tag};
  for (const auto& [reason, field, message] : chunk_->refused_values(input))
    timeline_.note(store::refuse(reason, label, message, field), index_);
}

void Intake::refuse(const Input& input, Value id) {
  const auto& [reason, field, message] = chunk_->fault(input);
  timeline_.note(store::refuse(reason, {id, input.tag}, message, field), index_);
}

}  // namespace infuse::runtime
