#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "ridgeback/chart.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {

/// The arguments of every command that draws.
struct PictureArguments {
  std::string report;
  std::string plot;
  std::string chart;

  /// `charts` tells the user which there are.
  void declare(Command& command, const std::string& charts);

  [[nodiscard]] bool wanted() const { return !report.empty() || !plot.empty(); }
  /// Refuses, before any work is done, what cannot be drawn or would replace one of these files.
  void check(const std::vector<std::string>& inputs, std::vector<OutputFile> outputs = {}) const;
  void write(const Page& page) const;
};

}  // namespace ridgeback::cli
