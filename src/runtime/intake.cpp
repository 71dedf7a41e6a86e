#include "runtime/intake.hpp"

#include <cmath>

#include "store/refusals.hpp"

namespace infuse::detail {
namespace {

bool is_sound(Value value, Type type) {
  using namespace std::chrono;
  constexpr Time first = sys_days{year{0} / 1 / 1}, end = sys_days{year{10'000} / 1 / 1};
  if (Access::kind(value) != type) return false;
  if (type == Type::real) return std::isfinite(base::number(value));
  return type != Type::time ||
         (Time{Duration{base::whole(value)}} >= first && Time{Duration{base::whole(value)}} < end);
}

/// Converts a number to the field's kind of number where nothing is lost, and otherwise says what is wrong.
std::optional<std::string> mend(Value& value, const FieldInfo& field) {
  if (value.missing()) return field.optional ? std::nullopt : std::optional<std::string>{"is missing"};
  if (field.type == Type::real && value.type() == Type::integer) {
    value = base::number(value);
  } else if (field.type == Type::integer && base::is_real(value) && base::exactly_whole(base::number(value))) {
    value = base::exactly_whole(base::number(value));
  } else if (value.type() == field.type) {
    return fmt::format("is {}, which is {}", to_string(value),
                       field.type == Type::real ? "not finite" : "outside the years 0 to 9999");
  } else {
    return fmt::format("must be {}, but is the {} {:.80}", base::a_name_of(field.type), base::name_of(*value.type()),
                       to_string(value));
  }
  return std::nullopt;
}

}  // namespace

Intake::Intake(const language::Program& program, base::ElementStore& store, store::Pool& pool,
               std::vector<Refusal>& refusals)
    : program_(program), store_(store), pool_(pool), refusals_(refusals) {
  for (const RecordInfo& record : program.records) time_fields_.push_back(language::time_field(record));
}

std::span<const Input> Intake::take(std::span<const Input> inputs, std::size_t index) {
  const Input& input = inputs.front();
  base::prefetch(&input, base::stream_lookahead);
  base::prefetch(input.values.data(), base::stream_lookahead, 2);
  if (input.kind == Input::Kind::group) {
    change(inputs.subspan(1, input.target), index);
    return inputs.subspan(1 + input.target);
  }
  if (input.kind == Input::Kind::push) {
    push(input, index);
  } else if (input.kind == Input::Kind::advance) {
    pool_.advance(input.label.id.get<Time>());
  } else {
    change(inputs.first(1), index);
  }
  return inputs.subspan(1);
}

void Intake::push(const Input& input, std::size_t index) {
  ++pushed_;
  const RecordInfo& record = program_.records[input.target];
  base::OwnedElement element = input.label.id.missing() ? make(record, input, {pushed_, input.label.tag}, index)
                                                        : make(record, input, input.label, index);
  if (!element) return;
  const std::optional<std::uint32_t> time_field = time_fields_[input.target];
  if (time_field) element->time = Time{Duration{base::whole(element->values()[*time_field])}};
  pool_.push(std::move(element), time_field.has_value(), index);
}

void Intake::change(std::span<const Input> group, std::size_t index) {
  added_ += static_cast<std::uint64_t>(std::ranges::count(group, Input::Kind::add, &Input::kind));
  for (const Input& input : group) {
    const std::string id = base::id_text(input.label.id);  // so that 7 and "7" are one id
    const Label label{input.label.id.type() == Type::integer ? Value{id} : input.label.id, input.label.tag};
    base::OwnedElement element = make(*program_.context_infos[input.target].record, input, label, index);
    if (!element) return edits_.clear();
    edits_.push_back({input.target, input.kind == Input::Kind::add, std::move(element)});
  }
  pool_.change(edits_, index);
  edits_.clear();
}

base::OwnedElement Intake::make(const RecordInfo& record, const Input& input, const Label& label, std::size_t index) {
  const auto refuse = [&](Refusal::Reason reason, std::string message, std::string field) {
    refusals_.emplace_back(store::refuse(reason, label, std::move(message), std::move(field))).index = index;
    return nullptr;
  };
  if (input.fault) return refuse(Refusal::Reason::bad_field, input.fault->message, input.fault->field);
  if (!base::is_text(label.id) && label.id.type() != Type::integer) {
    return refuse(Refusal::Reason::bad_id, "it needs an id that is a text or a signed 64-bit int", {});
  }
  base::OwnedElement element{store_.make(record, input.values, label), {&store_}};
  const FieldInfo* field = record.fields.data();
  for (Value& value : std::span{element->values(), input.values.size()}) {
    if (!is_sound(value, field->type)) [[unlikely]] {
      if (const std::optional<std::string> fault = mend(value, *field)) {
        return refuse(Refusal::Reason::bad_field, fmt::format("field '{}' {}", field->name, *fault), field->name);
      }
    }
    ++field;
  }
  return element;
}

}  // namespace infuse::detail
