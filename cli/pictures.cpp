#include "pictures.hpp"

#include <filesystem>

#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "store/atomic_file.hpp"

namespace ridgeback::cli {

void PictureArguments::declare(Command& command, const std::string& charts) {
  command.section("PICTURES");
  command.option("--report", "FILE.html", report,
                 "Write every chart to one page that opens offline.");
  command.option("--plot", "FILE.svg", plot, "Write one chart, fit for a paper.");
  command.option("--chart", "NAME", chart, "Which chart --plot writes. " + charts);
}

void PictureArguments::check(const std::vector<std::string>& inputs,
                             std::vector<OutputFile> outputs) const {
  if (!chart.empty() && plot.empty()) {
    throw InvalidInput("--chart chooses what --plot writes\nhint: add --plot FILE.svg");
  }
  const std::string kind = io::lower_case(std::filesystem::path(plot).extension().string());
  if (!kind.empty() && kind != ".svg") {
    throw InvalidInput("--plot writes SVG, but the file is ", io::quote(plot),
                       "\nhint: end its name in .svg, or use .plot() in Python for other formats");
  }
  outputs.insert(outputs.end(), {{"--report", report}, {"--plot", plot}});
  keep_apart(inputs, outputs);
}

void PictureArguments::write(const Page& page) const {
  if (!plot.empty()) store::write_whole(plot, to_svg(page.chart(chart)));
  if (!report.empty()) store::write_whole(report, to_html(page));
}

}  // namespace ridgeback::cli
