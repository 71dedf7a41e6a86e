// A rule file as it was written, before any name is resolved. Offsets and views point into its text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "syntax/report.hpp"

namespace infuse::language {

/// How deep a formula may be, also once its calls are inlined. Every later stage recurses within this.
constexpr std::size_t max_height = 500;

struct Token {
  std::string_view text;
  std::size_t offset = 0;
};

/// Formulas and terms share one grammar, and so one node; the type checker tells them apart.
struct Node {
  enum class Kind : std::uint8_t {
    number,      // with its unit, if it is a duration
    string,      // with its quotes and escapes
    boolean,     // "true" or "false"
    name,        //
    field,       // the token is the field, and the one child its variable
    call,        // after its arguments come the clauses "per", "within", "over", "last", "around" and ","
    aggregate,   // the children are the variable, the context, and the clauses "where", ":" and ","
    operation,   // the token is the operator in its ASCII spelling
    quantifier,  // the children are the variable, the context, the clause "where" and the body
    list,        // in brackets
    tuple,       // in parentheses
    clause,      // an optional part; the token is what starts it
  };

  Kind kind = Kind::name;
  Token token;
  std::vector<Node> children;
  std::size_t height = 1;

  [[nodiscard]] const Node* clause(std::string_view word) const {
    for (const Node& child : children) {
      if (child.kind == Kind::clause && child.token.text == word) return &child;
    }
    return nullptr;
  }
};

/// Where a node starts, which for `a.x + 1` is not at its own token.
inline const Token& start_of(const Node& node) {
  const bool infix = !node.children.empty() && node.children.front().token.offset < node.token.offset;
  return infix ? start_of(node.children.front()) : node.token;
}

/// `from`, `format`, `zone`, `unit` or `missing` after a field's type.
struct ReadingClause {
  Token word;
  std::vector<Node> values;
};

/// A field or a parameter.
struct TypedName {
  Token name;
  Token type;
  bool optional = false;
  std::optional<Node> term;  // of a computed field
  std::vector<ReadingClause> reading;
};

struct WindowClause {
  enum class Kind : std::uint8_t { after, keep, keep_last, keep_all };

  Kind kind = Kind::keep;
  std::size_t offset = 0;
  Node amount;
  std::vector<Token> per;
};

struct AlarmClauses {
  Token constraint;
  std::vector<Node> per;
  std::optional<Node> wait;
  std::optional<Node> clear_after;
  std::optional<Token> severity;
};

struct CheckedField {
  Token record;
  Token field;
};

struct TestClause {
  Token name;
  bool is_suspect = false;
  std::optional<Node> message;
  Node formula;
};

struct Declaration {
  enum class Kind : std::uint8_t {
    record,
    context,
    constant,
    predicate,
    function,
    constraint,
    check,
    alarm,
    resolve,
    hold
  };

  Kind kind = Kind::record;
  Token name;
  std::vector<TypedName> members;  // a record's fields, or a predicate's parameters
  std::optional<Node> formula;     // a `where`, a body, or the length of a hold or of a record's `keep`
  std::optional<Node> message;
  Token record;
  bool managed = false;
  std::optional<Token> passed;
  std::vector<WindowClause> window;
  AlarmClauses alarm;
  std::optional<Token> victim;  // what follows `drop`

  std::vector<Token> series_key;  // what follows a record's `per`
  std::vector<Node> topics;       // what follows a record's `from`
  std::vector<CheckedField> checked;
  std::vector<TestClause> tests;
};

struct SyntaxTree {
  std::vector<Declaration> declarations;

  /// The names of declarations that did not parse. Using one is not reported as a second fault.
  std::vector<std::string_view> broken;
};

/// Reports each declaration that does not parse, and goes on with the next.
SyntaxTree parse(syntax::Report& report);

/// Takes a term off the front of a text that stands from `offset` to at most `last` in the report's, or reports why
/// not.
std::optional<Node> parse_term(std::string_view& text, std::size_t offset, std::size_t last, syntax::Report& report);

}  // namespace infuse::language
