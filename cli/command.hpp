#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ridgeback/pictures.hpp"
#include "ridgeback/spec.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace ridgeback::cli {

constexpr const char* files_help =
    "Delimited text, Parquet, Feather, xlsx, npy or svmlight; - for standard input. Several files "
    "with the same columns are one table.";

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

  /// A flag for each of the library's options.
  void options(const std::vector<Option>& declared);
  /// `charts` tells the user which there are.
  void pictures(Pictures& files, const std::string& charts);

  void require(const std::string& name);

  /// Parses and acts. Returns the exit status: 0, or 2 for arguments that cannot be used.
  int run(int count, const char* const* arguments);

 private:
  explicit Command(std::shared_ptr<CLI::App> app) : app_(std::move(app)) {}

  void whole_number(const std::string& names, const std::string& placeholder,
                    const std::function<void(std::int64_t)>& store, std::int64_t least,
                    std::int64_t most, const std::string& help);

  std::shared_ptr<CLI::App> app_;
};

void add_fit(Command& program);
void add_predict(Command& program);
void add_score(Command& program);
void add_show(Command& program);
/// `summarize` and `merge`.
void add_summaries(Command& program);
void add_lab(Command& program);

}  // namespace ridgeback::cli
