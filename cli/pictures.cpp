#include "pictures.hpp"

#include <filesystem>

#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "store/atomic_file.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

void keep_apart(const std::string& picture, const std::string& other) {
  if (picture.empty() || other.empty()) return;
  protect_input(other, picture);
  const auto place = [](const std::string& file) {
    return std::filesystem::absolute(file).lexically_normal();
  };
  if (place(picture) == place(other)) {
    throw InvalidInput(io::quote(picture), " is named twice\nhint: give each file its own name");
  }
}

}  // namespace

void PictureArguments::declare(Command& command, const std::string& charts) {
  command.section("PICTURES");
  command.option("--report", "FILE.html", report,
                 "Write every chart to one page that opens offline.");
  command.option("--plot", "FILE.svg", plot, "Write one chart, fit for a paper.");
  command.option("--chart", "NAME", chart, "Which chart --plot writes. " + charts);
}

void PictureArguments::check(const std::vector<std::string>& other_files) const {
  if (!chart.empty() && plot.empty()) {
    throw InvalidInput("--chart chooses what --plot writes\nhint: add --plot FILE.svg");
  }
  if (report == "-" || plot == "-") {
    throw InvalidInput("standard output carries the summary\nhint: give the picture a file's name");
  }
  const std::string kind = io::lower_case(std::filesystem::path(plot).extension().string());
  if (!kind.empty() && kind != ".svg") {
    throw InvalidInput("--plot writes SVG, but the file is ", io::quote(plot),
                       "\nhint: end its name in .svg, or use .plot() in Python for other formats");
  }
  keep_apart(report, plot);
  for (const std::string& other : other_files) {
    keep_apart(report, other);
    keep_apart(plot, other);
  }
}

void PictureArguments::write(const Page& page) const {
  if (!plot.empty()) store::write_whole(plot, to_svg(page.chart(chart)));
  if (!report.empty()) store::write_whole(report, to_html(page));
}

}  // namespace ridgeback::cli
