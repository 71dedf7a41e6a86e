#include "adapt/runner/saved.hpp"

#include <fmt/format.h>

#include <boost/endian/conversion.hpp>
#include <cmath>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <infuse/outcome.hpp>

#include "syntax/text.hpp"

namespace infuse::adapt {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using protozero::pbf_writer;
using protozero::tag_and_type;

constexpr std::string_view signature = "infuse runner\n";
constexpr unsigned char version = 1;
constexpr std::size_t checksum_size = 8;

// The numbers of the fields are kept for good. A value and a hold are messages of their own.
namespace field {
constexpr std::uint32_t machine = 1, state = 2, value = 3, clock = 4, hold = 5, broken = 6;
constexpr std::uint32_t name = 1, truth = 2, number = 3, text = 4, due = 5;
}  // namespace field

constexpr std::uint32_t as_bytes(std::uint32_t tag) { return tag_and_type(tag, pbf_wire_type::length_delimited); }
constexpr std::uint32_t as_varint(std::uint32_t tag) { return tag_and_type(tag, pbf_wire_type::varint); }

std::string checksum_of(std::string_view bytes) {
  std::string sum(checksum_size, '\0');
  boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(sum.data()), XXH64(bytes.data(), bytes.size(), 0));
  return sum;
}

Runner::Time read_time(pbf_reader& reader) { return Runner::Time{std::chrono::microseconds{reader.get_sint64()}}; }

VariableValue read_value(pbf_reader reader) {
  VariableValue variable{"", false};
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case as_bytes(field::name):
        variable.name = reader.get_string();
        break;
      case as_varint(field::truth):
        variable.value = reader.get_uint64() != 0;
        break;
      case tag_and_type(field::number, pbf_wire_type::fixed64):
        if (std::isnan(variable.value.emplace<double>(reader.get_double()))) refuse_saved("is damaged: it has a NaN");
        break;
      case as_bytes(field::text):
        variable.value = reader.get_string();
        break;
      default:
        reader.skip();
    }
  }
  return variable;
}

Saved::Hold read_hold(pbf_reader reader) {
  Saved::Hold hold{};
  while (reader.next()) {
    if (reader.tag_and_type() == as_bytes(field::name)) {
      hold.rule = reader.get_string();
    } else if (reader.tag_and_type() == as_varint(field::due)) {
      hold.due = read_time(reader);
    } else {
      reader.skip();
    }
  }
  return hold;
}

Saved read_body(pbf_reader reader) {
  Saved saved;
  while (reader.next()) {
    switch (reader.tag_and_type()) {
      case as_bytes(field::machine):
        saved.machine = reader.get_string();
        break;
      case as_bytes(field::state):
        saved.state = reader.get_string();
        break;
      case as_bytes(field::value):
        saved.values.push_back(read_value(reader.get_message()));
        break;
      case as_varint(field::clock):
        saved.clock = read_time(reader);
        break;
      case as_bytes(field::hold):
        saved.holds.push_back(read_hold(reader.get_message()));
        break;
      case as_bytes(field::broken):
        saved.broken.push_back(reader.get_string());
        break;
      default:
        reader.skip();
    }
  }
  return saved;
}

}  // namespace

std::string encode(const Saved& saved) {
  std::string bytes{signature};
  bytes += static_cast<char>(version);
  pbf_writer body{bytes};
  body.add_string(field::machine, saved.machine);
  body.add_string(field::state, saved.state);
  for (const auto& [name, value] : saved.values) {
    pbf_writer message{body, field::value};
    message.add_string(field::name, name);
    if (const bool* truth = std::get_if<bool>(&value)) message.add_bool(field::truth, *truth);
    if (const double* number = std::get_if<double>(&value)) message.add_double(field::number, *number);
    if (const std::string* text = std::get_if<std::string>(&value)) message.add_string(field::text, *text);
  }
  if (saved.clock) body.add_sint64(field::clock, saved.clock->time_since_epoch().count());
  for (const auto& [rule, due] : saved.holds) {
    pbf_writer message{body, field::hold};
    message.add_string(field::name, rule);
    message.add_sint64(field::due, due.time_since_epoch().count());
  }
  for (const std::string& claim : saved.broken) body.add_string(field::broken, claim);
  return bytes + checksum_of(bytes);
}

Saved decode(std::string_view bytes) {
  constexpr std::size_t head_size = signature.size() + 1;
  if (!signature.starts_with(bytes.substr(0, signature.size()))) refuse_saved("is not that of a runner");
  if (bytes.size() < head_size + checksum_size) refuse_saved("is cut short");
  if (const auto given = static_cast<unsigned char>(bytes[signature.size()]); given > version) {
    refuse_saved(fmt::format("is of a later version, {}, or is damaged; this release reads up to {}", given, version));
  }
  const std::string_view summed = bytes.substr(0, bytes.size() - checksum_size);
  if (!bytes.ends_with(checksum_of(summed))) refuse_saved("is damaged or cut short: its checksum is wrong");
  try {
    return read_body({summed.data() + head_size, summed.size() - head_size});
  } catch (const protozero::exception&) {
    refuse_saved("is damaged: its fields are malformed");
  }
}

void refuse_saved(std::string_view why) { throw SnapshotError("the saved state " + syntax::printable(why)); }

}  // namespace infuse::adapt
