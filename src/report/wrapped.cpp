#include "report/wrapped.hpp"

#include <algorithm>

#include "report/text.hpp"

namespace ridgeback::report {

std::string wrapped(const std::string& paragraph, std::string_view first, std::size_t width) {
  std::string text;
  std::string line(first);
  for (std::size_t start = 0; start < paragraph.size();) {
    const std::size_t end = std::min(paragraph.find(' ', start), paragraph.size());
    const std::string word = printable(paragraph.substr(start, end - start));
    if (start > 0 && columns(line) + 1 + columns(word) > width) {
      append(text, line, "\n");
      line.assign(columns(first), ' ');
    } else if (start > 0) {
      line += " ";
    }
    line += word;
    start = end + 1;
  }
  return join(text, line, "\n");
}

}  // namespace ridgeback::report
