#include <boost/container/small_vector.hpp>
#include <cassert>
#include <cstring>

#include "api/lookup.hpp"
#include "plan/plan.hpp"
#include "store/chunk.hpp"
#include "store/refusals.hpp"

#include "job/parts.hpp"

namespace infuse {

void StreamPart::clear() {
  batch.clear();
  notes.clear();
  source.text.clear();
  source.pieces.clear();
  progress.reset();
  was_reordered = false;
  is_in_order = false;
  is_resumable = true;
  absence.reset();
  backlog_until.reset();
}

namespace job {
namespace {

using store::Input;
using InputKind = Input::Kind;
using PieceKind = SourceText::Piece::Kind;

std::span<const Input> inputs_of(const Batch& batch) {
  return Access::chunk(batch) ? Access::chunk(batch)->inputs() : std::span<const Input>{};
}

/// An entry is one input, or a group and its changes.
std::span<const Input> entry_at(const Batch& batch, std::size_t place) {
  const Input& first = inputs_of(batch)[place];
  return inputs_of(batch).subspan(place, first.kind == InputKind::group ? 1 + first.row : 1);
}

/// The record type of a sound push or addition.
const RecordInfo& record_of(InputKind kind, std::uint32_t target, const Rules& rules) {
  return kind == InputKind::push ? rules.records()[target] : *rules.contexts()[target].record;
}

std::uint32_t type_number(const RecordInfo& record, const Rules& rules) {
  return static_cast<std::uint32_t>(&record - rules.records().data());
}

/// Throws UsageError if the other rules do not take such an input.
std::uint32_t target_in(const Rules& rules, const Input& input, const Rules& own_rules) {
  if (&Access::program(rules) == &Access::program(own_rules)) return input.target;
  if (input.kind == InputKind::push)
    return type_number(api::pushable(rules.record(own_rules.records()[input.target].name)), rules);
  return api::index_of(api::managed(rules.context(own_rules.contexts()[input.target].name)), rules.contexts());
}

/// The input is no group.
void copy_input(const Batch& from, const Input& input, Batch& to) {
  const store::Chunk& source = *Access::chunk(from);
  store::Chunk& chunk = Access::chunk_to_fill(to);
  if (input.kind == InputKind::advance) return chunk.append_advance(source.time_of(input));
  if (input.faulty) return chunk.append_fault(input.kind, 0, source.label(input), source.fault(input));
  const Rules& own_rules = Access::rules(from);
  const Rules& rules = Access::rules(to);
  try {
    const std::uint32_t target = target_in(rules, input, own_rules);
    if (input.kind == InputKind::remove) return chunk.append_removal(target, source.label(input));
    const RecordInfo& old_record = record_of(input.kind, input.target, own_rules);
    const RecordInfo& record = record_of(input.kind, target, rules);
    chunk.append_copy(source, input, old_record, type_number(old_record, own_rules), target, record,
                      type_number(record, rules));
  } catch (const UsageError& error) {
    chunk.append_fault(input.kind, 0, source.label(input), {Refusal::Reason::bad_field, "", error.what()});
  }
}

/// It appends to a string, which has its right size once the packer is gone.
class Packer {
 public:
  explicit Packer(std::string& bytes) : bytes_(bytes), used_(bytes.size()) {}
  Packer(const Packer&) = delete;
  Packer& operator=(const Packer&) = delete;
  ~Packer() { bytes_.erase(used_); }

  template <typename Plain>
  void add(Plain plain) {
    std::memcpy(room_for(sizeof plain), &plain, sizeof plain);
  }

  void add_text(std::string_view text) {
    add(static_cast<std::uint32_t>(text.size()));
    base::copy_text(text, room_for(text.size()));
  }

  void add_value(Value value) {
    add(Access::kind(value));
    if (base::is_text(value)) {
      add_text(base::text(value));
    } else if (!value.missing()) {
      add(Access::word(value));
    }
  }

 private:
  /// Appending each value by itself would take a call.
  char* room_for(std::size_t size) {
    constexpr std::size_t spare_bytes = 256;
    if (used_ + size > bytes_.size()) [[unlikely]]
      bytes_.resize(used_ + size + spare_bytes);
    return bytes_.data() + std::exchange(used_, used_ + size);
  }

  std::string& bytes_;
  std::size_t used_;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  template <typename Plain>
  Plain take() {
    assert(rest_.size() >= sizeof(Plain));
    Plain plain{};
    std::memcpy(&plain, rest_.data(), sizeof plain);
    rest_.remove_prefix(sizeof plain);
    return plain;
  }

  std::string_view take_text() {
    const auto size = take<std::uint32_t>();
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return text;
  }

  Value take_value() {
    const auto type = take<Type>();
    if (type == Type::text) return take_text();
    return type == Type{} ? Value{} : Access::from_word(type, take<std::uint64_t>());
  }

 private:
  std::string_view rest_;
};

void pack_input(const Batch& batch, const Input& input, Packer& out) {
  const store::Chunk& chunk = *Access::chunk(batch);
  out.add(input.kind);
  if (input.kind == InputKind::group) return out.add(input.row);
  out.add(input.faulty);
  out.add(input.target);
  out.add(input.tag);
  out.add_value(chunk.label(input).id);
  if (input.faulty) {
    const store::Fault& fault = chunk.fault(input);
    out.add(fault.reason);
    out.add_text(fault.field);
    out.add_text(fault.message);
  } else if (input.kind == InputKind::push || input.kind == InputKind::add) {
    const RecordInfo& record = record_of(input.kind, input.target, Access::rules(batch));
    const std::uint32_t type = type_number(record, Access::rules(batch));
    for (std::size_t field = 0; field < record.fields.size(); ++field)
      out.add_value(chunk.value_of(input, record, type, field));
    out.add(static_cast<std::uint32_t>(chunk.refused_values(input).size()));
    for (const store::Fault& fault : chunk.refused_values(input)) {
      out.add_text(fault.field);
      out.add_text(fault.message);
    }
  }
}

void unpack_entry(Unpacker& in, Batch& batch) {
  const Rules& rules = Access::rules(batch);
  const auto kind = in.take<InputKind>();
  if (kind == InputKind::group) {
    Batch changes{rules};
    for (auto left = in.take<std::uint64_t>(); left > 0; --left) unpack_entry(in, changes);
    batch.group(changes);
    return;
  }
  const auto is_faulty = in.take<bool>();
  const auto target = in.take<std::uint32_t>();
  const auto tag = in.take<std::uint64_t>();
  const Label label{in.take_value(), tag};
  store::Chunk& chunk = Access::chunk_to_fill(batch);
  if (is_faulty) {
    store::Fault fault{in.take<Refusal::Reason>()};
    fault.field = in.take_text();
    fault.message = in.take_text();
    chunk.append_fault(kind, target, label, std::move(fault));
  } else if (kind == InputKind::advance) {
    chunk.append_advance(label.id.get<Time>());
  } else if (kind == InputKind::remove) {
    chunk.append_removal(target, label);
  } else {
    const RecordInfo& record = record_of(kind, target, rules);
    boost::container::small_vector<Value, 16> values(record.fields.size());
    for (Value& value : values) value = in.take_value();
    chunk.append(kind, target, type_number(record, rules), record, {values.data(), values.size()}, label);
    for (auto left = in.take<std::uint32_t>(); left > 0; --left) {
      std::string field{in.take_text()};
      batch.refuse_value(std::move(field), std::string{in.take_text()});
    }
  }
}

}  // namespace

PartCursor::PartCursor(const StreamPart& part, std::string_view clock_field) : part_(&part) {
  if (clock_field.empty()) return;
  for (const RecordInfo& record : Access::rules(part.batch).records()) {
    const auto field = std::ranges::find(record.fields, clock_field, &FieldInfo::name);
    clock_fields_.emplace_back();
    if (field != record.fields.end() && field->type == Type::time) clock_fields_.back() = field - record.fields.begin();
  }
}

bool PartCursor::done() const { return input_ == inputs_of(part_->batch).size(); }

std::optional<SourceText::Piece> PartCursor::piece() const {
  if (piece_ == part_->source.pieces.size()) return std::nullopt;
  return part_->source.pieces[piece_];
}

void PartCursor::next() {
  input_ += entry_at(part_->batch, input_).size();
  if (!piece()) return;
  text_offset_ += piece()->size;
  ++piece_;
}

std::optional<std::size_t> PartCursor::record_type() const {
  const Input& input = inputs_of(part_->batch)[input_];
  if (input.kind != InputKind::push || input.faulty) return std::nullopt;
  return input.target;
}

const RecordInfo* PartCursor::record() const {
  const Input& input = inputs_of(part_->batch)[input_];
  if ((input.kind != InputKind::push && input.kind != InputKind::add) || input.faulty) return nullptr;
  return &record_of(input.kind, input.target, Access::rules(part_->batch));
}

std::string PartCursor::id() const {
  return base::id_text(Access::chunk(part_->batch)->label(inputs_of(part_->batch)[input_]).id);
}

Value PartCursor::value(std::size_t field) const {
  const RecordInfo* const own = record();
  assert(own != nullptr);
  const std::uint32_t type = type_number(*own, Access::rules(part_->batch));
  return Access::chunk(part_->batch)->value_of(inputs_of(part_->batch)[input_], *own, type, field);
}

std::optional<Time> PartCursor::clock_time() const {
  if (clock_fields_.empty()) return std::nullopt;
  const std::optional<std::size_t> type = record_type();
  if (!type || !clock_fields_[*type]) return std::nullopt;
  return value(*clock_fields_[*type]).get<std::optional<Time>>();
}

Time PartCursor::time() const {
  if (const std::optional<Time> given = clock_time()) return *given;
  return Access::chunk(part_->batch)->time_of(inputs_of(part_->batch)[input_]);
}

bool PartCursor::is_push() const { return inputs_of(part_->batch)[input_].kind == InputKind::push; }

bool PartCursor::is_refused() const { return inputs_of(part_->batch)[input_].faulty; }

std::uint64_t PartCursor::tag() const { return inputs_of(part_->batch)[input_].tag; }

void PartCursor::pass_other_text(StreamPart& to) {
  for (; piece() && (piece()->kind == PieceKind::header || piece()->kind == PieceKind::filler); ++piece_) {
    to.source.add(piece()->kind, piece()->tag,
                  std::string_view{part_->source.text}.substr(text_offset_, piece()->size));
    text_offset_ += piece()->size;
  }
}

void PartCursor::copy_to(Batch& batch) const {
  const std::span<const Input> entry = entry_at(part_->batch, input_);
  if (entry.front().kind != InputKind::group) {
    copy_input(part_->batch, entry.front(), batch);
    for (const store::Fault& fault : Access::chunk(part_->batch)->refused_values(entry.front()))
      batch.refuse_value(fault.field, fault.message);
    return;
  }
  Batch changes{Access::rules(batch)};
  for (const Input& change : entry.subspan(1)) copy_input(part_->batch, change, changes);
  batch.group(changes);
}

std::size_t PartCursor::copy_to(StreamPart& to) const {
  const std::size_t before = Access::chunk_to_fill(to.batch).text_size();
  copy_to(to.batch);
  if (const std::optional<SourceText::Piece> own = piece())
    to.source.add(own->kind, own->tag, std::string_view{part_->source.text}.substr(text_offset_, own->size));
  return Access::chunk_to_fill(to.batch).text_size() - before + (piece() ? piece()->size : 0);
}

void PartCursor::pack(std::string& bytes) const {
  Packer out{bytes};
  for (const Input& input : entry_at(part_->batch, input_)) pack_input(part_->batch, input, out);
  const std::optional<SourceText::Piece> own = piece();
  out.add(own.has_value());
  if (!own) return;
  out.add(own->kind);
  out.add(own->tag);
  out.add_text(std::string_view{part_->source.text}.substr(text_offset_, own->size));
}

void unpack(std::string_view bytes, StreamPart& to) {
  Unpacker in{bytes};
  unpack_entry(in, to.batch);
  if (!in.take<bool>()) return;
  const auto kind = in.take<PieceKind>();
  const auto tag = in.take<std::uint64_t>();
  to.source.add(kind, tag, in.take_text());
}

void number_records(Batch& batch, std::uint64_t& pushed) { Access::chunk_to_fill(batch).number_pushes(pushed); }

std::vector<Refusal> take_refusals(Batch& batch) {
  const auto has_refusal = [](const Input& input) { return input.faulty || input.has_refused_values; };
  if (std::ranges::none_of(inputs_of(batch), has_refusal)) return {};
  StreamPart all{batch.rules()};
  std::swap(all.batch, batch);
  std::vector<Refusal> refusals;
  const store::Chunk& chunk = *Access::chunk(all.batch);
  std::size_t place = 0;
  for (PartCursor entry{all, ""}; !entry.done(); entry.next()) {
    const Input& input = chunk.inputs()[place];
    place += entry_at(all.batch, place).size();
    for (const store::Fault& fault : input.faulty ? std::span{&chunk.fault(input), 1} : chunk.refused_values(input))
      refusals.push_back(store::refuse(fault.reason, chunk.label(input), fault.message, fault.field));
    if (input.has_refused_values) {
      copy_input(all.batch, input, batch);
    } else if (!input.faulty) {
      entry.copy_to(batch);
    }
  }
  return refusals;
}

}  // namespace job
}  // namespace infuse
