#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "command.hpp"
#include "io/delimited.hpp"

namespace ridgeback::cli {

/// The arguments of every command that reads a table.
struct TableArguments {
  std::string file;
  std::vector<std::string> ignored;
  std::string delimiter;
  bool header = false;
  bool no_header = false;
  int skipped_lines = 0;
  int threads = 0;
  std::string device;

  /// All but `file`, whose place among the positional arguments the command chooses.
  void declare(Command& command);
};

/// An open table, and its columns as the user names them. Positions count from 0.
class Table {
 public:
  /// Borrows the arguments.
  Table(const TableArguments& arguments, std::vector<std::string> expected_names);

  [[nodiscard]] const std::string& name() const { return file_.name(); }
  [[nodiscard]] const io::Layout& layout() const { return file_.layout(); }

  [[nodiscard]] bool has(const std::string& name) const { return positions_.contains(name); }
  /// Throws InvalidInput, suggesting the nearest name, unless exactly one column has this one.
  /// `wanted_by` tells the user who asked.
  [[nodiscard]] Index named(const std::string& name, std::string_view wanted_by) const;
  /// Each argument is a name, else a position from 1, else a comma-separated list of those.
  [[nodiscard]] std::vector<Index> select(const std::vector<std::string>& arguments,
                                          std::string_view flag) const;
  [[nodiscard]] std::vector<Index> ignored() const;
  /// In the file's order, all but `taken`, the ignored columns and row names.
  [[nodiscard]] std::vector<Index> remaining(const std::vector<Index>& taken) const;
  /// Throws InvalidInput if another column shares one of the names.
  [[nodiscard]] std::vector<std::string> names_of(const std::vector<Index>& columns) const;

  [[nodiscard]] Execution execution() const {
    return {arguments_.threads, arguments_.device == "cuda" ? Device::cuda : Device::cpu};
  }
  [[nodiscard]] Array read(const io::ColumnRequest& request);

 private:
  [[nodiscard]] Index named_or_numbered(const std::string& text, std::string_view flag) const;
  [[nodiscard]] std::string advice_on_unknown(const std::string& name) const;

  const TableArguments& arguments_;
  io::DelimitedFile file_;
  std::unordered_map<std::string_view, std::vector<Index>> positions_;
};

/// The names in arguments for Table::select, without what may be positions.
[[nodiscard]] std::vector<std::string> names_among(const std::vector<std::string>& arguments);

}  // namespace ridgeback::cli
