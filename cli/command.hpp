#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace ridgeback::cli {

/// Declares a command's arguments. It wraps CLI11, which is slow to compile, so that one file
/// includes it. The variables that it fills must live as long as the command's action.
class Command {
 public:
  /// The program itself.
  Command(const std::string& name, const std::string& description);

  /// The description leads with an example. `action` runs once the arguments are parsed.
  Command subcommand(const std::string& name, const std::string& summary,
                     const std::string& description, std::function<void()> action);

  /// The heading in the help for the options declared from here on.
  void section(const std::string& title);

  void positional(const std::string& name, std::string& value, const std::string& help);
  /// Takes all that remain.
  void positional(const std::string& name, std::vector<std::string>& values,
                  const std::string& help);
  void flag(const std::string& names, bool& value, const std::string& help);
  void choice(const std::string& names, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);

  /// `names` is like "-o,--output", and `placeholder` stands for the value in the help.
  void option(const std::string& names, const std::string& placeholder, std::string& value,
              const std::string& help);
  /// May be repeated.
  void option(const std::string& names, const std::string& placeholder,
              std::vector<std::string>& values, const std::string& help);
  /// Finite numbers. May be repeated, and takes lists such as 0.1,1,10.
  void option(const std::string& names, const std::string& placeholder, std::vector<double>& values,
              const std::string& help);
  /// A whole number from `least` to `most`.
  void option(const std::string& names, const std::string& placeholder, int& value, int least,
              int most, const std::string& help);

  void require(const std::string& name);
  void forbid_together(const std::string& name, const std::string& other);
  /// For the command's action: it lists the long names of the arguments that were given.
  [[nodiscard]] std::function<std::vector<std::string>()> given() const;

  /// Parses and acts. Returns the exit status: 0, or 2 for arguments that cannot be used.
  int run(int count, const char* const* arguments);

 private:
  explicit Command(std::shared_ptr<CLI::App> app) : app_(std::move(app)) {}

  std::shared_ptr<CLI::App> app_;
};

void add_fit(Command& program);
void add_predict(Command& program);
void add_score(Command& program);
void add_show(Command& program);
void add_lab(Command& program);

}  // namespace ridgeback::cli
