// The parts of a finding's text that take steps on real values. All throw std::invalid_argument for a finding that is
// not the model's.
#pragma once

#include <string>

#include "adapt/model.hpp"

namespace infuse::adapt {

[[noreturn]] void refuse_finding();

template <typename Item>
Id id_of(const Declared<Item>& declared, const std::string& name) {
  const std::optional<Id> id = declared.find(name);
  if (!id) refuse_finding();
  return *id;
}

Id quantity_for(const Model& model, const VariableValue& given);

/// Of a report, only what it changes is told.
std::string told(const Model& model, const std::vector<Step>& trace);

/// Of a `hazard`: its two reports, and where each order of them ends.
struct ToldOrders {
  ToldOrders(const Model& model, const Finding& finding);

  std::string first;
  std::string second;
  std::string ends;
};

}  // namespace infuse::adapt
