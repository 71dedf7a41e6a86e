#pragma once

#include <deque>
#include <map>

#include "read/fields/cells.hpp"
#include "read/fields/field_options.hpp"

namespace infuse::io {

/// The cell parsers of one file. What a parser has learnt about its column lasts through a reload.
class RecordParsers {
 public:
  using IsWanted = std::function<bool(const RecordInfo& record, const FieldInfo& field)>;

  /// Shows the cells of the wanted fields, trimmed, in the present record and then in as many later ones as can be
  /// seen.
  using LookAhead = std::function<void(const IsWanted&, const CellVisitor&)>;

  /// The options must outlive it. Either function may be empty.
  explicit RecordParsers(const ReadOptions& options, Notify notify = nullptr, LookAhead look_ahead = nullptr);
  RecordParsers(const RecordParsers&) = delete;
  RecordParsers& operator=(const RecordParsers&) = delete;

  /// There is one for each field. The parsers last as long as this does, and the list until `forget_records`.
  std::span<CellParser* const> of(const RecordInfo& record);

  /// It is called when the rules change.
  void forget_records() { by_record_.clear(); }

  [[nodiscard]] DecimalMark& decimal_mark() { return mark_; }

 private:
  CellParser& parser_for(const RecordInfo& record, std::size_t field);
  [[nodiscard]] TimeParser::LookAhead look_ahead_at(IsWanted is_wanted) const;

  const ReadOptions& options_;
  Notify notify_;
  LookAhead look_ahead_;
  DecimalMark mark_;
  std::deque<CellParser> parsers_;
  std::map<std::pair<std::string, std::string>, CellParser*> by_name_;  // The names are a record type's and a field's.
  std::map<const RecordInfo*, std::vector<CellParser*>> by_record_;
};

}  // namespace infuse::io
