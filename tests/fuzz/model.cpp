// Saved models: whatever loads is put to every use. The input is the file.

#include "archive_mutator.hpp"
#include "harness.hpp"
#include "ridgeback/classifier.hpp"
#include "ridgeback/formula.hpp"
#include "ridgeback/groups.hpp"
#include "ridgeback/inference.hpp"

namespace ridgeback::fuzz {

void test(std::string_view input) {
  const std::string file = write("input", input);
  Model model;
  if (!succeeds([&] { model = Model::load(file); })) return;
  succeeds([&] { static_cast<void>(GroupedModel::load(file)); });
  require(succeeds([&] { model.save("/dev/null"); }), "a model that was loaded can be saved");
  if (!model.encoding && model.features() <= 1000) {
    const Eigen::MatrixXf x = Eigen::MatrixXf::Ones(3, model.features());
    succeeds([&] { static_cast<void>(model.predict(x)); });
  }

  if (!run({"show", file})) return;
  run({"show", file, "--json"});
  if (!formula_of(model).empty()) run({"show", file, "--report", "/dev/null"});
  const Arguments predict{"predict", file, "new.csv"};
  if (!run(predict)) return;
  run({"score", file, "new.csv"});
  run(predict, {Classifier::load(file) ? "--probabilities" : "--explain"});
  if (input.find("intervals.") == input.npos) return;
  for (const char* kind : {"classical", "bayesian", "jackknife"})
    run(predict, {"--interval", kind, "--level", "0.8"});
}

}  // namespace ridgeback::fuzz

RIDGEBACK_MUTATE_ARCHIVES("ridgeback-model")
