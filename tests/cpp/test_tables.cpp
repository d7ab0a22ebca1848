// Tables on several threads, from a stream in Arrow's C interface.

#include "ridgeback/table.hpp"
#include "threaded.hpp"

namespace {

using namespace ridgeback;
using Eigen::MatrixXd;
using test::on_threads;

/// y = 3a + sin 2b + (1 in the north) + noise, and some columns that play no part.
class Houses {
 public:
  Houses(Index rows, Index cols) : numbers_(test::normal(rows, cols, 1)) {
    for (Index i = 0; i < rows; ++i) {
      const bool is_north = i % 3 == 0;
      numbers_(i, 0) = numbers_(i, 0) / 10 + 3 * numbers_(i, 1) + std::sin(2 * numbers_(i, 2)) +
                       (is_north ? 1 : 0);
      letters_ += is_north ? "north" : i % 1000 == 1 ? "rare " + std::to_string(i / 2000) : "south";
      ends_.push_back(static_cast<int>(letters_.size()));
      if (i % 50 == 7) numbers_(i, 3) = NAN;
    }
    names_ = {"y", "a", "b"};
    while (std::ssize(names_) < cols) names_.push_back("x" + std::to_string(names_.size()));
    names_.emplace_back("zone");
    for (Index j = 0; j < cols; ++j) buffers_.push_back({nullptr, numbers_.col(j).data()});
    buffers_.push_back({nullptr, ends_.data(), letters_.data()});
    for (Index j = 0; j <= cols; ++j) {
      fields_.push_back({.format = j < cols ? "g" : "u", .name = names_[j].c_str()});
      arrays_.push_back(
          {.length = rows, .n_buffers = j < cols ? 2 : 3, .buffers = buffers_[j].data()});
    }
    for (ArrowSchema& field : fields_) field_pointers_.push_back(&field);
    for (ArrowArray& array : arrays_) array_pointers_.push_back(&array);
  }

  [[nodiscard]] MatrixXd y() const { return numbers_.col(0); }

  /// Of one batch. It borrows the table.
  [[nodiscard]] std::unique_ptr<ArrowArrayStream> stream() {
    const auto release = [](auto* structure) { structure->release = nullptr; };
    const auto get_schema = [](ArrowArrayStream* stream, ArrowSchema* schema) {
      auto& fields = static_cast<Houses*>(stream->private_data)->field_pointers_;
      *schema = {.format = "+s",
                 .n_children = std::ssize(fields),
                 .children = fields.data(),
                 .release = decltype(release){}};
      return 0;
    };
    const auto get_next = [](ArrowArrayStream* stream, ArrowArray* batch) {
      auto& table = *static_cast<Houses*>(stream->private_data);
      *batch = {.length = table.numbers_.rows(),
                .n_buffers = 1,
                .n_children = std::ssize(table.arrays_),
                .buffers = table.buffers_[0].data(),
                .children = table.array_pointers_.data(),
                .release = decltype(release){}};
      stream->get_next = [](ArrowArrayStream*, ArrowArray* end) { return *end = {}, 0; };
      return 0;
    };
    return std::make_unique<ArrowArrayStream>(get_schema, get_next, nullptr, release, this);
  }

 private:
  MatrixXd numbers_;
  std::string letters_;
  std::vector<int> ends_{0};
  std::vector<std::string> names_;
  std::vector<std::array<const void*, 3>> buffers_;
  std::vector<ArrowSchema> fields_;
  std::vector<ArrowArray> arrays_;
  std::vector<ArrowSchema*> field_pointers_;
  std::vector<ArrowArray*> array_pointers_;
};

/// The root mean squared error of the model's predictions.
double error_of(Houses& houses, const TableOptions& columns, const FormulaOptions& formula = {}) {
  const auto job = [&](const Execution& execution) {
    const TableFit fitted(houses.stream().get(), columns,
                          {.objective = {.standardize = true}, .execution = execution}, formula);
    return predict(fitted.fit().model, houses.stream().get(), {}, execution).values;
  };
  const MatrixXd errors = on_threads(job, 1e-5) - houses.y();
  return errors.norm() / std::sqrt(errors.size());
}

}  // namespace

TEST_SUITE("threads") {
  TEST_CASE("a table of several pieces, with levels and missing values") {
    Houses houses(16'000, 20);
    // What a line leaves of sin 2b.
    CHECK(error_of(houses, {.targets = {"y"}}) == doctest::Approx(0.66).epsilon(0.02));
  }

  TEST_CASE("formulas, given and found") {
    Houses houses(2600, 4);
    CHECK(error_of(houses, {}, {"y ~ a + s(b, k=12) + zone"}) < 0.13);
    CHECK(error_of(houses, {.targets = {"y"}}, {.is_automatic = true}) < 0.13);
  }
}

TEST_CASE("a table's fit takes the solver and the sign that the options ask for") {
  Houses houses(300, 12);
  const auto fit_with = [&](bool positive, Solver solver) {
    const Options options{.objective = {.standardize = true},
                          .penalty = Penalties::lambda({0.01}),
                          .positive = positive,
                          .solver = solver,
                          .iteration = {.tolerance = 1e-10}};
    return TableFit(houses.stream().get(), {.targets = {"y"}}, options).fit();
  };
  const MatrixXd direct = fit_with(false, Solver::direct).model.coefficients.to_eigen();
  const Fit iterated = fit_with(false, Solver::conjugate_gradients);
  CHECK(iterated.report.method == "cg");
  CHECK(iterated.model.coefficients.to_eigen().isApprox(direct, 1e-6));
  CHECK(direct.minCoeff() < 0);
  CHECK(fit_with(true, Solver::automatic).model.coefficients.to_eigen().minCoeff() == 0);
}
