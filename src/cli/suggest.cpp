// The command `suggest`, and `check --suggest`.
#include "suggest/suggest.hpp"

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/sources.hpp"

namespace infuse::cli {
namespace {

std::string suggested_rules(const std::vector<std::string>& data, const ReadOptions& reading,
                            const SuggestHints& hints) {
  Console console;
  suggest::Request request{.time = hints.time, .per = hints.per};
  if (hints.time == "none") request.time = "";
  if (hints.per == std::vector<std::string>{"none"}) request.per.emplace();
  request.on_progress = [&console](std::uint64_t rows, double share) { console.show_progress(rows, share); };

  std::vector<std::string> names;
  for (const std::string& path : data) request.files.push_back(data_file(path, reading, names));
  return suggest::rules_for(request);
}

}  // namespace

Exit suggest_rules(const SuggestArguments& arguments) {
  write_results(suggested_rules(arguments.data, arguments.reading, arguments.hints));
  return Exit::nothing_found;
}

Exit check_by_suggested_rules(CheckArguments arguments, const SuggestHints& hints) {
  // There is no rule file, so the first argument is data too.
  arguments.data.insert(arguments.data.begin(), arguments.rules.path);
  arguments.rules.text = suggested_rules(arguments.data, arguments.reading, hints);
  arguments.rules.path = "suggested rules";
  arguments.reading.missing.clear();  // The rules have those.
  Console{}.say("note: the rules are suggested from this data; 'infuse suggest' writes them out for you to edit");
  return check(arguments);
}

}  // namespace infuse::cli
