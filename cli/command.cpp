#include "command.hpp"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "ridgeback/front_end.hpp"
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

// Numbers are parsed here because CLI11 rounds twice, through long double, and reads 010 as 8.
double finite_number(const std::string& names, const std::string& text) {
  if (const std::optional<double> value = table::plain_number(text)) return *value;
  throw CLI::ValidationError(names, "expected a finite number, found " + report::quote(text));
}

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

void Command::option(const std::string& names, const std::string& placeholder,
                     std::vector<double>& values, const std::string& help) {
  const auto store = [&values, names](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) values.push_back(finite_number(names, text));
  };
  app_->add_option_function<std::vector<std::string>>(names, store, help)
      ->option_text(placeholder)
      ->allow_extra_args(false)
      ->delimiter(',');
}

void Command::option(const std::string& names, const std::string& placeholder, int& value,
                     int least, int most, const std::string& help) {
  const auto store = [&value](std::int64_t given) { value = static_cast<int>(given); };
  whole_number(names, placeholder, store, least, most, help);
}

void Command::whole_number(const std::string& names, const std::string& placeholder,
                           const std::function<void(std::int64_t)>& store, std::int64_t least,
                           std::int64_t most, const std::string& help) {
  const auto parse = [=](const std::string& text) {
    const char* last = text.data() + text.size();
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), last, value);
    if (error != std::errc() || end != last || value < least || value > most) {
      throw CLI::ValidationError(
          names, fmt::format("expected a whole number from {} to {}, found {}", least, most,
                             report::quote(text)));
    }
    store(value);
  };
  app_->add_option_function<std::string>(names, parse, help)->option_text(placeholder);
}

void Command::options(const std::vector<Option>& declared) {
  for (const Option& one : declared) {
    const std::string names = fmt::format("{}--{}", one.name == "output" ? "-o," : "", one.name);
    const std::string placeholder(one.placeholder), help(one.help);
    std::string title(one.section);
    std::ranges::transform(title, title.begin(), [](unsigned char c) { return std::toupper(c); });
    section(title);
    const auto declare = [&]<class Field>(Field* field) {
      if constexpr (std::is_same_v<Field, bool>) {
        flag(names, *field, help);
      } else if constexpr (std::is_same_v<Field, std::optional<std::int64_t>>) {
        const auto store = [field](std::int64_t value) { *field = value; };
        whole_number(names, placeholder, store, one.least, one.most, help);
      } else if constexpr (std::is_same_v<Field, std::optional<double>>) {
        const auto store = [=](const std::string& text) { *field = finite_number(names, text); };
        app_->add_option_function<std::string>(names, store, help)->option_text(placeholder);
      } else {
        option(names, placeholder, *field, help);
      }
    };
    one.choices.empty() ? std::visit(declare, one.field)
                        : choice(names, *std::get<std::string*>(one.field), one.choices, help);
  }
}

void Command::pictures(Pictures& files, const std::string& charts) {
  section("PICTURES");
  option("--report", "FILE.html", files.report,
         "Write every chart to one page that opens offline.");
  option("--plot", "FILE.svg", files.plot, "Write one chart, fit for a paper.");
  option("--chart", "NAME", files.chart, "Which chart --plot writes. " + charts);
}

void Command::require(const std::string& name) { app_->get_option(name)->required(); }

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
