#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

struct _xmlDoc;
struct _xmlNode;

namespace infuse::io {

struct SourceFile {
  std::string name;
  std::string text;
};

using XmlNode = const _xmlNode*;

/// An XML file that can say where a node is, and what in it nobody has asked for. All of it throws InputError.
class XmlFile {
 public:
  /// It opens no other file, so an entity must be defined in this one.
  XmlFile(const SourceFile& file, std::string_view root);

  [[nodiscard]] XmlNode root() const;
  [[nodiscard]] static std::string_view name_of(XmlNode node);

  /// Its elements, which must have that name if one is given. A null node has none.
  [[nodiscard]] std::vector<XmlNode> children(XmlNode node, std::string_view name = {}) const;

  /// Null if there is no such element.
  [[nodiscard]] XmlNode find(XmlNode node, std::string_view name) const;
  [[nodiscard]] XmlNode child(XmlNode node, std::string_view name) const;

  [[nodiscard]] std::string whole_text(XmlNode node) const;

  // These lose the white space around them.
  [[nodiscard]] std::string text(XmlNode node, std::string_view child_name) const;
  [[nodiscard]] std::optional<std::string> find_attribute(XmlNode node, const char* name) const;
  [[nodiscard]] std::string attribute(XmlNode node, const char* name) const;

  /// With all that is in it. It may be null.
  void pass_over(XmlNode node) const { passed_over_.insert(node); }

  /// A line for each of the first few kinds of element, attribute or text that nobody has asked for.
  [[nodiscard]] std::string unread() const;

  [[noreturn]] void fail(XmlNode node, const std::string& message) const;

 private:
  void gather_unread(XmlNode node, std::set<std::string>& told, std::string& lines) const;

  std::string name_;
  std::shared_ptr<_xmlDoc> document_;
  mutable std::set<const void*> read_;
  mutable std::set<XmlNode> passed_over_;
};

}  // namespace infuse::io
