// Saves and loads summaries. docs/model-format.md describes the file.

#include "store/summary_file.hpp"

#include <cmath>

#include "system/scatter.hpp"

namespace ridgeback {
namespace {

using namespace engine;
using store::Archive;
using store::Damaged;

enum Total { row_count, weight_unit, weight, squared_weight, input_bits, relative_error, totals };

void add(Archive& archive, const std::string& name, VectorXd values) {
  const auto owner = std::make_shared<VectorXd>(std::move(values));
  archive.tensors[name] = {float64, {owner->size()}, owner->data(), owner};
}

/// Each term's products with itself and the later columns, then the targets' squares.
VectorXd packed(const MatrixXd& products, const MatrixXd& squares) {
  const Index size = products.rows(), d = products.cols();
  VectorXd result(d * size - d * (d - 1) / 2 + squares.size());
  Index at = 0;
  for (Index j = 0; j < d; at += size - j++)
    result.segment(at, size - j) = products.col(j).tail(size - j);
  result.tail(squares.size()) = squares.reshaped();
  return result;
}

void unpack(const Eigen::Ref<const VectorXd>& values, MatrixXd& products, MatrixXd& squares) {
  const Index size = products.rows();
  for (Index j = 0, at = 0; j < products.cols(); at += size - j++)
    products.col(j).tail(size - j) = values.segment(at, size - j);
  squares = values.tail(squares.size());
}

Eigen::Map<const VectorXd> vector_at(const Archive& archive, const std::string& name, double size) {
  const auto found = archive.tensors.find(name);
  if (found == archive.tensors.end() || found->second.scalar != float64 ||
      found->second.shape.size() != 1 || double(found->second.shape[0]) != size) {
    throw Damaged("it has no F64 vector of ", name, " that fits its columns");
  }
  const Eigen::Map<const VectorXd> values(static_cast<const double*>(found->second.data),
                                          found->second.shape[0]);
  if (!values.allFinite()) throw Damaged("one of its ", name, " is not finite");
  return values;
}

auto parts_at(const Archive& archive, const std::string& name, double size) {
  const auto high = vector_at(archive, name, size), low = vector_at(archive, name + ".low", size);
  if ((low.array().abs() > epsilon(float64) * high.array().abs()).any())
    throw Damaged("a low part of its ", name, " is too large");
  return std::pair(high, low);
}

bool is_unit(double value) { return value > 0 && value == power_of_two(value); }

Scatter scatter_in(const Archive& archive) {
  const Index d = store::positive_integer_at(archive, "features");
  const Index t = store::positive_integer_at(archive, "targets");
  const auto given = vector_at(archive, "totals", totals);
  const auto [means, low_means] = parts_at(archive, "means", double(d + t));
  const auto [products, low_products] =
      parts_at(archive, "products", double(d) * (double(d + 1) / 2 + double(t)) + double(t));
  const double rows = given[row_count];
  if (rows < 1 || rows > 0x1p53 || rows != std::floor(rows))
    throw Damaged("its number of rows is not a positive whole number");
  // No weight is far above the unit, and the largest is not below it.
  if (!is_unit(given[weight_unit]) || given[weight] < 0.5 || given[weight] > 4 * rows ||
      !std::isfinite(given[weight] * given[weight_unit]) || given[squared_weight] <= 0 ||
      given[squared_weight] > 2 * given[weight] * given[weight]) {
    throw Damaged("its weights are not those of ", rows, " rows");
  }
  if ((given[input_bits] != 32 && given[input_bits] != 64) || given[relative_error] < 0)
    throw Damaged("it does not say how precise it is");
  Scatter scatter{.rows = static_cast<Index>(rows),
                  .weight_unit = given[weight_unit],
                  .weight = given[weight],
                  .squared_weight = given[squared_weight],
                  .scalar = given[input_bits] == 32 ? float32 : float64,
                  .means = {means, low_means},
                  .unit = vector_at(archive, "units", double(d + t)),
                  .products = ExtendedMatrix::zeros(d + t, d),
                  .squares = ExtendedMatrix::zeros(t, 1),
                  .error = given[relative_error]};
  unpack(products, scatter.products.high, scatter.squares.high);
  unpack(low_products, scatter.products.low, scatter.squares.low);
  if (!std::ranges::all_of(scatter.unit, is_unit)) throw Damaged("a unit is not a power of two");

  // Cauchy and Schwarz, with room for the rounding of a column that is all but constant.
  const VectorXd norms = scatter.diagonal().cwiseSqrt();
  const double slack = 1e-6 * scatter.weight;
  bool sound = scatter.squares.high.minCoeff() >= -slack && scatter.deviations().allFinite() &&
               norms.maxCoeff() < 1e100;
  for (Index j = 0; j < d; ++j)
    sound &=
        (scatter.products.high.col(j).array().abs() <= 1.001 * norms[j] * norms.array() + slack)
            .all();
  if (!sound) throw Damaged("its products are not those of any rows");
  return scatter;
}

void check_all_names(const Summary& summary) {
  if (summary.features() > 0)
    store::check_names(summary.feature_names, summary.features(), "features");
  if (summary.targets() > 0) store::check_names(summary.target_names, summary.targets(), "targets");
}

}  // namespace

Archive store::archive_of(const Summary& summary, const Execution& execution) {
  check_all_names(summary);
  Archive archive{.metadata = {{"feature_names", encode_names(summary.feature_names)},
                               {"target_names", encode_names(summary.target_names)}}};
  if (summary.rows() == 0) return archive;
  const Scatter scatter = summary.scatter(execution);
  archive.metadata["features"] = std::to_string(scatter.terms());
  archive.metadata["targets"] = std::to_string(scatter.targets());
  add(archive, "totals",
      Eigen::Matrix<double, totals, 1>(double(scatter.rows), scatter.weight_unit, scatter.weight,
                                       scatter.squared_weight,
                                       8.0 * double(size_of(scatter.scalar)), scatter.error));
  add(archive, "means", scatter.means.high);
  add(archive, "means.low", scatter.means.low);
  add(archive, "units", scatter.unit);
  add(archive, "products", packed(scatter.products.high, scatter.squares.high));
  add(archive, "products.low", packed(scatter.products.low, scatter.squares.low));
  return archive;
}

Summary store::summary_in(const Archive& archive) {
  const bool has_rows = archive.metadata.contains("features") || !archive.tensors.empty();
  Summary summary = has_rows ? Summary(scatter_in(archive)) : Summary();
  summary.feature_names = names_at(archive, "feature_names");
  summary.target_names = names_at(archive, "target_names");
  check_all_names(summary);
  return summary;
}

void store::refuse_summary(const std::filesystem::path& file, const Damaged& fault) {
  throw InvalidInput(file.string(), " is damaged or is not a Ridgeback summary: ", fault.what(),
                     "\nhint: copy it again, or summarise its rows again");
}

void Summary::save(const std::filesystem::path& file) const try {
  store::write_archive(file, store::summary_format, store::archive_of(*this));
} catch (const Damaged& fault) {
  throw InvalidInput("cannot save the summary as ", file.string(), ": ", fault.what());
}

Summary Summary::load(const std::filesystem::path& file) try {
  const Archive archive = store::read_archive(file, store::summary_format);
  if (archive.metadata.contains("encoded")) {
    throw InvalidInput(file.string(), " summarises a table, whose levels and missing values are ",
                       "settled by the fit\nhint: use `ridgeback merge` and `ridgeback fit` on it");
  }
  return store::summary_in(archive);
} catch (const Damaged& fault) {
  store::refuse_summary(file, fault);
}

}  // namespace ridgeback

namespace ridgeback {

SummaryState state_of(const Summary& summary) {
  const store::Archive archive = store::archive_of(summary);
  SummaryState state{archive.metadata, {}};
  for (const auto& [name, tensor] : archive.tensors)
    state.second[name] =
        Eigen::VectorXd::Map(static_cast<const double*>(tensor.data), tensor.shape[0]);
  return state;
}

Summary summary_of(const SummaryState& state) try {
  store::Archive archive{.metadata = state.first};
  for (const auto& [name, values] : state.second)
    archive.tensors[name] = {Scalar::float64, {values.size()}, values.data()};
  return store::summary_in(archive);
} catch (const store::Damaged& fault) {
  store::refuse_summary("the pickle", fault);
}

}  // namespace ridgeback
