// The output formats. Whatever a record or a rule file holds, it stays text in each of them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <infuse/outcome.hpp>

#include "read/place.hpp"

namespace infuse::io {

enum class OutputFormat : std::uint8_t { text, json, links, csv };

inline std::string place_of(RecordView record, const std::vector<std::string>& files) {
  return Place::of(record.tag()).in(files);
}

struct EventWriter {
  OutputFormat format = OutputFormat::text;
  std::vector<std::string> files;
  bool colour = false;
  bool details = false;  ///< It adds to `json` the message, the reason, and each record's file and line.

  /// `links` says nothing of a clearing, and `csv` nothing of a violation.
  void append(const Event& event, std::string& out) const;

  /// `links` says nothing of an alarm, and `csv` nothing until it closes.
  void append(const AlarmEvent& event, std::string& out) const;

  /// Only `text` and `json` have verdicts.
  void append(const Verdict& verdict, std::string& out) const;

  /// Only `json` has refusals.
  void append(const Refusal& refusal, std::string& out) const;
};

}  // namespace infuse::io
