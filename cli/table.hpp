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
  bool keep_totals = false;
  std::optional<char> usual_mark;  ///< No flag: see io::OpenOptions.
  int skipped_lines = -1;
  int last_line = 0;
  std::vector<std::string> na, read;
  std::string missing, date_order;
  int threads = 0;
  std::string device;
  std::string memory;  ///< A command declares it, to say what it does there.

  /// All but `files`, whose place among the positional arguments the command chooses. A command
  /// that fits may drop rows.
  void declare(Command& command, bool fits);

  /// The columns with what these arguments say of them.
  [[nodiscard]] TableOptions completed(TableOptions columns) const;
  /// The names among the columns, and the `expected_names`, help to find the header.
  [[nodiscard]] std::unique_ptr<table::Source> open(
      const TableOptions& columns, std::vector<std::string> expected_names = {}) const;
  /// The same for new rows of a model, whose training table shows what to expect.
  [[nodiscard]] std::unique_ptr<table::Source> open_for(
      const Model& model, std::vector<std::string> expected_names) const;
  [[nodiscard]] CellOptions cells() const;
  /// With a progress bar.
  [[nodiscard]] Execution execution() const;
  /// The value of --memory; 0 if there is none.
  [[nodiscard]] Index bytes_allowed() const;
};

}  // namespace ridgeback::cli
