// The lab's designs and draws as files.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <utility>

#include "driver/outputs.hpp"
#include "io/open.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "ridgeback/lab.hpp"
#include "store/atomic_file.hpp"
#include "table/batches.hpp"
#include "table/roles.hpp"

namespace ridgeback::lab {
namespace {

void write_numbers(const std::filesystem::path& name,
                   const Eigen::Ref<const Eigen::MatrixXd>& values) {
  store::AtomicFile file(name);
  std::string text;
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index j = 0; j < values.cols(); ++j) {
      fmt::format_to(std::back_inserter(text), "{}{}", values(i, j),
                     j + 1 < values.cols() ? ',' : '\n');
    }
    if (text.size() > 1 << 20 || i + 1 == values.rows()) file.write(std::exchange(text, {}));
  }
  file.commit();
}

}  // namespace

Array read_numbers(const std::string& name, const Execution& execution) {
  if (name.empty()) return {};
  const auto source = io::open_table({name}, {});
  const Index width = std::ssize(source->headings());
  std::vector<table::Wanted> columns;
  for (Index j = table::names_rows(source->headings()[0]) ? 1 : 0; j < width; ++j)
    columns.push_back({j});
  const auto numbers = std::make_shared<std::vector<double>>();
  const auto append = [&](table::Batch& batch, int /*worker*/, const table::InOrder& /*in_order*/) {
    for (Index i = 0; i < batch.rows(); ++i) {
      for (Index j = 0; j < batch.columns(); ++j) {
        const double cell = numbers->emplace_back(batch.row(i)[j]);
        if (!std::isnan(cell)) continue;
        throw InvalidInput(source->describe(batch.place(i)), ", column ", columns[j].column + 1,
                           ": expected a number, found ",
                           table::is_text(cell) ? io::quote(batch.text(cell)) : "none",
                           "\nhint: give a table of plain numbers");
      }
    }
  };
  table::for_each_batch(*source, columns, 1, execution, append);
  if (numbers->empty())
    throw InvalidInput(source->name(), " has no rows\nhint: give a table of plain numbers");
  const Index count = std::ssize(columns);
  return {MatrixView(numbers->data(), std::ssize(*numbers) / count, count, count, 1), numbers};
}

void export_draws(const Result& result, const std::filesystem::path& folder,
                  const std::vector<std::string>& inputs) {
  constexpr std::array names{"X.csv", "y.csv", "theta.csv"};
  for (const char* name : names) {
    for (const std::string& input : inputs) driver::protect_input(input, folder / name);
  }
  std::error_code failure;
  if (std::filesystem::create_directories(folder, failure); failure) {
    throw FileError("cannot make the folder ", folder, ": ", failure.message(),
                    "\nhint: give --export a folder that you may write in");
  }
  write_numbers(folder / names[0], result.x);
  write_numbers(folder / names[1], result.y);
  write_numbers(folder / names[2], result.theta);
}

}  // namespace ridgeback::lab
