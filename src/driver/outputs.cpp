#include "driver/outputs.hpp"

#include <filesystem>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/pictures.hpp"
#include "store/atomic_file.hpp"
#include "table/cells/unicode.hpp"

namespace ridgeback {
namespace driver {

void protect_input(const std::string& input, const std::string& output) {
  std::error_code absent;
  if (std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, absent)) {
    throw InvalidInput("writing ", output, " would replace the input\nhint: choose another name");
  }
}

void keep_apart(const std::vector<std::string>& inputs,
                const std::vector<std::pair<std::string, std::string>>& outputs) {
  namespace fs = std::filesystem;
  std::vector<fs::path> taken;
  for (const auto& [flag, name] : outputs) {
    if (name.empty()) continue;
    if (name == "-") {
      throw InvalidInput(flag,
                         " needs a file's name, as standard output carries the summary\nhint: ",
                         "give it a file of its own");
    }
    for (const std::string& input : inputs) protect_input(input, name);
    store::require_writable(name);
    std::error_code absent;
    const fs::path place = fs::absolute(name).lexically_normal();
    for (const fs::path& other : taken) {
      if (place != other && !fs::equivalent(place, other, absent)) continue;
      throw InvalidInput(report::quote(name), " is named twice\nhint: give ", flag,
                         " a file of its own");
    }
    taken.push_back(place);
  }
}

}  // namespace driver

void Pictures::check(const std::vector<std::string>& inputs,
                     std::vector<std::pair<std::string, std::string>> others) const {
  if (!chart.empty() && plot.empty()) {
    throw InvalidInput("--chart chooses what --plot writes\nhint: add --plot FILE.svg");
  }
  const std::string kind = table::folded(std::filesystem::path(plot).extension().string());
  if (!kind.empty() && kind != ".svg") {
    throw InvalidInput("--plot writes SVG, but the file is ", report::quote(plot),
                       "\nhint: end its name in .svg, or use .plot() in Python for other formats");
  }
  others.insert(others.end(), {{"--report", report}, {"--plot", plot}});
  driver::keep_apart(inputs, others);
}

void Pictures::write(const Page& page) const {
  if (!plot.empty()) store::write_whole(plot, to_svg(page.chart(chart)));
  if (!report.empty()) store::write_whole(report, to_html(page));
}

}  // namespace ridgeback
