#pragma once

#include <memory>
#include <string>
#include <vector>

#include "command.hpp"
#include "ridgeback/execution.hpp"
#include "ridgeback/model.hpp"
#include "ridgeback/table_options.hpp"
#include "table/source.hpp"

namespace ridgeback::cli {

constexpr const char* files_help =
    "Delimited text, Parquet, Feather, xlsx, npy or svmlight; - for standard input. Several files "
    "with the same columns are one table.";

/// The arguments of every command that reads a table.
struct TableArguments {
  std::vector<std::string> files;
  std::vector<std::string> ignored;
  std::string format, encoding, sheet, delimiter, decimal;
  bool header = false;
  bool no_header = false;
  std::optional<char> usual_mark;  ///< No flag: see io::OpenOptions.
  int skipped_lines = -1;
  std::vector<std::string> na;
  std::string missing, date_order;
  int threads = 0;
  std::string device;

  /// All but `files`, whose place among the positional arguments the command chooses. A command
  /// that fits may drop rows.
  void declare(Command& command, bool fits);

  /// `expected_names` help to find the header.
  [[nodiscard]] std::unique_ptr<table::Source> open(std::vector<std::string> expected_names,
                                                    Index memory = 0) const;
  /// The same for new rows of a model, whose training table shows what to expect.
  [[nodiscard]] std::unique_ptr<table::Source> open_for(const Model& model,
                                                        std::vector<std::string> expected_names,
                                                        Index memory = 0) const;
  [[nodiscard]] CellOptions cells() const;
  /// With a progress bar.
  [[nodiscard]] Execution execution() const;
  /// Refuses to write a result over one of the files.
  void protect_from(const std::string& output) const;
};

/// The value of --memory in bytes; 0 if it is empty.
[[nodiscard]] Index memory_in(const std::string& size);

}  // namespace ridgeback::cli
