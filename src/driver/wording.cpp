#include "driver/wording.hpp"

#include <algorithm>
#include <cctype>

#include "report/text.hpp"

namespace ridgeback {
namespace {

/// The value that stands at the start of the text, which follows the option's flag and a space. A
/// word of the sentence is none, so a value is a choice, is quoted, has a digit or is in capitals.
std::string_view value_of(const Option& option, std::string_view text) {
  if (text.starts_with('"')) return text.substr(0, text.find('"', 1) + 1);
  std::string_view word = text.substr(0, text.find_first_of(" \n"));
  while (word.size() > 1 && std::string_view(".,;:)").find(word.back()) != std::string_view::npos)
    word.remove_suffix(1);
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  const auto is_small = [](unsigned char c) { return std::islower(c) != 0; };
  const bool is_value = std::ranges::count(option.choices, word) > 0 ||
                        std::ranges::any_of(word, is_digit) || std::ranges::none_of(word, is_small);
  return is_value ? word : std::string_view();
}

std::string in_python(const Option& option, std::string_view value) {
  if (value.empty() || value.starts_with('"')) return std::string(value);
  if (std::holds_alternative<std::vector<double>*>(option.field) && value.find(',') != value.npos)
    return report::join("[", value, "]");
  const bool is_text = std::holds_alternative<std::string*>(option.field) ||
                       std::holds_alternative<std::vector<std::string>*>(option.field);
  return is_text ? report::quote(value) : std::string(value);
}

}  // namespace

std::string with_keywords(std::string_view message) {
  if (message.find("--") == message.npos) return std::string(message);
  Spec spec;
  Query query;
  std::vector<Option> options = fit_options(spec);
  std::ranges::move(predict_options(query), std::back_inserter(options));
  std::string text;
  for (bool is_quoted = false; !message.empty();) {
    const bool starts_flag =
        !is_quoted && message.starts_with("--") &&
        (text.empty() || std::string_view(" \n(").find(text.back()) != text.npos);
    const std::string_view name =
        starts_flag
            ? message.substr(2, message.find_first_not_of("abcdefghijklmnopqrstuvwxyz01-") - 2)
            : std::string_view();
    const auto option = std::ranges::find(options, name, &Option::name);
    if (option == options.end()) {
      // What is in quotes is the user's own text.
      is_quoted = message[0] != '\n' && is_quoted != (message[0] == '"');
      text += message[0];
      message.remove_prefix(1);
      continue;
    }
    message.remove_prefix(2 + name.size());
    const bool is_subject = text.empty() || text.back() == '\n';
    text += option->keyword() + '=';
    if (std::holds_alternative<bool*>(option->field)) {
      text += "True";
    } else if (message.starts_with(' ')) {
      const std::string_view value = value_of(*option, message.substr(1));
      text += in_python(*option, value);
      if (!value.empty()) message.remove_prefix(1 + value.size());
      if (value.empty() && is_subject) text.pop_back();
    }
  }
  return text;
}

}  // namespace ridgeback
