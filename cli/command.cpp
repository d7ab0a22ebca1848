#include "command.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "report/text.hpp"
#include "table/meaning.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

/// Prints descriptions as they are written, and placeholders without CLI11's notes on types.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    enable_description_formatting(false);
    enable_footer_formatting(false);
    column_width(28);
    right_column_width(70);
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string& placeholder = option->get_option_text();
    return placeholder.empty() ? "" : " " + placeholder;
  }
};

}  // namespace

Command::Command(const std::string& name, const std::string& description)
    : app_(std::make_shared<CLI::App>(description, name)) {
  app_->formatter(std::make_shared<HelpFormatter>());
  app_->set_version_flag("--version", name + " " RIDGEBACK_VERSION);
  app_->require_subcommand(0, 1);
}

Command Command::subcommand(const std::string& name, const std::string& summary,
                            const std::string& description, std::function<void()> action) {
  CLI::App* app = app_->add_subcommand(name, summary)->callback(std::move(action));
  // The program's help lists the summary; once the subcommand is named, its own help says more.
  app->preparse_callback([app, description](std::size_t) { app->description(description); });
  return Command(app_->get_subcommand_ptr(app));
}

void Command::section(const std::string& title) { app_->option_defaults()->group(title); }

void Command::positional(const std::string& name, std::string& value, const std::string& help) {
  app_->add_option(name, value, help)->required();
}

void Command::positional(const std::string& name, std::vector<std::string>& values,
                         const std::string& help) {
  app_->add_option(name, values, help)->required()->option_text("...");
}

void Command::flag(const std::string& names, bool& value, const std::string& help) {
  app_->add_flag(names, value, help);
}

void Command::choice(const std::string& names, std::string& value,
                     const std::vector<std::string>& choices, const std::string& help) {
  app_->add_option(names, value, help)
      ->check(CLI::IsMember(choices))
      ->option_text(fmt::format("{}", fmt::join(choices, "|")));
}

void Command::option(const std::string& names, const std::string& placeholder, std::string& value,
                     const std::string& help) {
  // An unset shell variable must not pass for an option left out.
  const auto is_given = [](const std::string& text) { return text.empty() ? "is empty" : ""; };
  app_->add_option(names, value, help)->option_text(placeholder)->check(is_given);
}

void Command::option(const std::string& names, const std::string& placeholder,
                     std::vector<std::string>& values, const std::string& help) {
  app_->add_option(names, values, help)->option_text(placeholder)->allow_extra_args(false);
}

// Numbers are parsed here because CLI11 rounds twice, through long double, and reads 010 as 8.
void Command::option(const std::string& names, const std::string& placeholder,
                     std::vector<double>& values, const std::string& help) {
  const auto store = [&values, names](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      const std::optional<double> value = table::plain_number(text);
      if (!value) {
        throw CLI::ValidationError(names, "expected a finite number, found " + report::quote(text));
      }
      values.push_back(*value);
    }
  };
  app_->add_option_function<std::vector<std::string>>(names, store, help)
      ->option_text(placeholder)
      ->allow_extra_args(false)
      ->delimiter(',');
}

void Command::option(const std::string& names, const std::string& placeholder, int& value,
                     int least, int most, const std::string& help) {
  const auto store = [=, &value](const std::string& text) {
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, value);
    if (error != std::errc() || end != last || value < least || value > most) {
      throw CLI::ValidationError(
          names, fmt::format("expected a whole number from {} to {}, found {}", least, most,
                             report::quote(text)));
    }
  };
  app_->add_option_function<std::string>(names, store, help)->option_text(placeholder);
}

void Command::require(const std::string& name) { app_->get_option(name)->required(); }

void Command::forbid_together(const std::string& name, const std::string& other) {
  app_->get_option(name)->excludes(other);
}

std::function<std::vector<std::string>()> Command::given() const {
  return [app = app_.get()] {
    std::vector<std::string> names;
    for (const CLI::Option* option : app->parse_order()) names.push_back(option->get_name());
    return names;
  };
}

int Command::run(int count, const char* const* arguments) {
  constexpr int misuse = 2;
  try {
    app_->parse(count, arguments);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app_->exit(request, text);
    print(text.str());
    return 0;
  } catch (const CLI::ParseError& fault) {
    std::string command = app_->get_name();
    for (const CLI::App* chosen : app_->get_subcommands()) command += " " + chosen->get_name();
    tell("error", fmt::format("{}\nhint: see {} --help", fault.what(), command));
    return misuse;
  }
  if (!app_->get_subcommands().empty()) return 0;
  std::cerr << app_->help();
  return misuse;
}

}  // namespace ridgeback::cli
