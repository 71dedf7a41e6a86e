#include "java_import/xml_file.hpp"

#include <libxml/SAX2.h>
#include <libxml/parser.h>

#include "read/error.hpp"
#include "read/text.hpp"

namespace infuse::io {
namespace {

std::string_view as_text(const xmlChar* text) { return text ? reinterpret_cast<const char*>(text) : ""; }

std::uint64_t line_of(XmlNode node) { return static_cast<std::uint64_t>(std::max(xmlGetLineNo(node), 0L)); }

bool is_text(XmlNode node) { return node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE; }

/// The first that the parser met.
struct XmlFault {
  std::uint64_t line = 0;
  std::string message;

  static void note(void* parser, int line, std::string message) {
    auto& own = *static_cast<XmlFault*>(static_cast<xmlParserCtxt*>(parser)->_private);
    if (own.message.empty()) own = {static_cast<std::uint64_t>(line), std::move(message)};
  }
};

void note_error(void* parser, std::conditional_t<LIBXML_VERSION >= 21200, const xmlError, xmlError>* error) {
  if (error->level == XML_ERR_WARNING && error->code != XML_WAR_UNDECLARED_ENTITY) return;
  const std::string_view message = without_white_space(error->message ? error->message : "");
  XmlFault::note(parser, error->line,
                 message.starts_with("Excessive depth") ? "nested more deeply than the limit of 256 levels"
                                                        : fmt::format("not well-formed XML: {}", message));
}

/// In place of standard error, for what also comes to `note_error`.
void say_nothing(void*, const char*, ...) {}

void declare_if_internal(void* parser, const xmlChar* name, int type, const xmlChar* public_id,
                         const xmlChar* system_id, xmlChar* content) {
  if (!system_id) return xmlSAX2EntityDecl(parser, name, type, public_id, system_id, content);
  XmlFault::note(parser, xmlSAX2GetLineNumber(parser),
                 fmt::format("the entity {} is in another file, which is not read", excerpt(as_text(name))));
}

}  // namespace

XmlFile::XmlFile(const SourceFile& file, std::string_view root_name) : name_(file.name) {
  if (file.text.size() > syntax::max_source_bytes)
    throw InputError(name_, 0,
                     fmt::format("the file is larger than the limit of {} MiB", syntax::max_source_bytes >> 20));
  const std::unique_ptr<xmlParserCtxt, void (*)(xmlParserCtxt*)> parser{xmlNewParserCtxt(), xmlFreeParserCtxt};
  if (!parser) throw std::bad_alloc{};
  XmlFault fault;
  parser->_private = &fault;
  parser->sax->serror = note_error;
  parser->sax->entityDecl = declare_if_internal;
  xmlSetGenericErrorFunc(nullptr, say_nothing);
  document_.reset(xmlCtxtReadMemory(parser.get(), file.text.data(), static_cast<int>(file.text.size()), nullptr,
                                    nullptr, XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_BIG_LINES),
                  xmlFreeDoc);
  if (!document_ || !fault.message.empty())
    throw InputError(name_, fault.line, fault.message.empty() ? "not well-formed XML" : fault.message);
  if (name_of(root()) != root_name) fail(root(), fmt::format("expected <{}>", root_name));
}

XmlNode XmlFile::root() const { return xmlDocGetRootElement(document_.get()); }

std::string_view XmlFile::name_of(XmlNode node) { return as_text(node->name); }

void XmlFile::fail(XmlNode node, const std::string& message) const { throw InputError(name_, line_of(node), message); }

std::vector<XmlNode> XmlFile::children(XmlNode node, std::string_view name) const {
  std::vector<XmlNode> elements;
  for (XmlNode next = node ? node->children : nullptr; next; next = next->next) {
    if (next->type != XML_ELEMENT_NODE) continue;
    if (!name.empty() && name_of(next) != name) fail(next, fmt::format("expected <{}>, not <{}>", name, name_of(next)));
    read_.insert(elements.emplace_back(next));
  }
  return elements;
}

XmlNode XmlFile::find(XmlNode node, std::string_view name) const {
  XmlNode next = node->children;
  while (next && (next->type != XML_ELEMENT_NODE || name_of(next) != name)) next = next->next;
  read_.insert(next);
  return next;
}

XmlNode XmlFile::child(XmlNode node, std::string_view name) const {
  const XmlNode found = find(node, name);
  if (!found) fail(node, fmt::format("<{}> needs <{}>", name_of(node), name));
  return found;
}

std::string XmlFile::whole_text(XmlNode node) const {
  std::string text;
  for (XmlNode next = node->children; next; next = next->next) {
    if (is_text(next)) {
      text += as_text(next->content);
      read_.insert(next);
    }
  }
  return text;
}

std::string XmlFile::text(XmlNode node, std::string_view child_name) const {
  return std::string{without_white_space(whole_text(child(node, child_name)))};
}

std::optional<std::string> XmlFile::find_attribute(XmlNode node, const char* name) const {
  const auto* const key = reinterpret_cast<const xmlChar*>(name);
  const std::unique_ptr<xmlChar, xmlFreeFunc> value{xmlGetProp(node, key), xmlFree};
  read_.insert(xmlHasProp(node, key));
  return value ? std::optional<std::string>{without_white_space(as_text(value.get()))} : std::nullopt;
}

std::string XmlFile::attribute(XmlNode node, const char* name) const {
  const std::optional<std::string> value = find_attribute(node, name);
  if (!value) fail(node, fmt::format("<{}> needs the attribute '{}'", name_of(node), name));
  return *value;
}

std::string XmlFile::unread() const {
  std::set<std::string> told;
  std::string lines;
  gather_unread(root(), told, lines);
  return lines;
}

void XmlFile::gather_unread(XmlNode node, std::set<std::string>& told, std::string& lines) const {
  constexpr std::size_t most_told = 10;
  const auto tell = [&](XmlNode place, const std::string& what) {
    const std::string message = fmt::format("{} in <{}> is not understood", what, name_of(node));
    if (told.size() < most_told && told.insert(message).second) lines += located(name_, line_of(place), message) + '\n';
  };
  for (const xmlAttr* own = node->properties; own; own = own->next) {
    if (!own->ns && !read_.contains(own)) tell(node, fmt::format("{}=", as_text(own->name)));
  }
  for (XmlNode next = node->children; next; next = next->next) {
    const std::string_view text = is_text(next) ? without_white_space(as_text(next->content)) : "";
    if (!text.empty() && !read_.contains(next)) tell(node, "the text " + excerpt(text));
    if (next->type != XML_ELEMENT_NODE || passed_over_.contains(next)) continue;
    if (read_.contains(next)) {
      gather_unread(next, told, lines);
    } else {
      tell(next, fmt::format("<{}>", name_of(next)));
    }
  }
}

}  // namespace infuse::io
