// svmlight. The input is a byte that moves the text towards the end of a block, one for what is
// done, and the file.

#include "io/numbers/svmlight.hpp"

#include <numeric>

#include "readers.hpp"

namespace ridgeback::fuzz {
namespace {

void check_sparse_form(const std::string& file, const Content& dense) {
  const io::Svmlight source({std::make_shared<io::File>(file)}, {}, 1);
  std::vector<table::Index> rows(source.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const table::SparseRows sparse = source.read_sparse(rows, source.features());
  const std::size_t width = dense.names.size();
  std::vector<double> cells(rows.size() * width);
  require(cells.size() == dense.cells.size(), "both forms have the same shape");
  for (const table::Index row : rows) {
    for (auto at = sparse.starts[row]; at < sparse.starts[row + 1]; ++at)
      cells[row * width + 1 + sparse.indices[at]] = sparse.values[at];
  }
  for (std::size_t at = 0; at < cells.size(); ++at) {
    require(at % width == 0 || cells[at] == std::bit_cast<double>(dense.cells[at].bits),
            "both forms have the same entries");
  }
}

}  // namespace

void test(std::string_view input) {
  const unsigned shift = take_byte(input), choice = take_byte(input);
  static_cast<void>(io::starts_like_svmlight(input));
  const io::OpenOptions options{.format = "svmlight"};
  const std::string file = write("input", input);
  const std::optional<Content> content = content_of(file, options);
  if (!content) return;
  check_sparse_form(file, *content);
  use_table(file, options, choice);
  if (shift < 248 || input.starts_with('\xEF')) return;  // A byte order mark has to come first.
  const std::string comment((256 << 10) - (shift - 248) * 32 - choice % 32, '#');
  const std::optional<Content> moved =
      content_of(write(file, comment + '\n' + std::string(input)), options);
  require(moved && moved->cells == content->cells, "it makes no difference where a block ends");
}

}  // namespace ridgeback::fuzz
