// Formulas. The input is a byte for what is done, and the text.

#include "terms/formula/syntax/formula.hpp"

#include "harness.hpp"

namespace ridgeback::fuzz {

void test(std::string_view input) {
  const unsigned choice = take_byte(input);
  const std::string text(input);
  formula::Formula parsed;
  if (!succeeds([&] { parsed = formula::parse(text, {"area", "zip"}); })) return;
  require(succeeds([&] {
            static_cast<void>(formula::parse(formula::on_one_line(text), {"area", "zip"}));
          }),
          "a formula that is printed can be read");
  require(succeeds([&] { static_cast<void>(formula::Transform::named(parsed.transform.name())); }),
          "a transform that is saved can be read");
  for (const formula::Term& term : parsed.terms) {
    const std::string written = text_of(term);
    formula::Formula again;
    require(succeeds([&] { again = formula::parse(text_of(parsed.target) + " ~ " + written); }) &&
                !again.terms.empty() && text_of(again.terms.back()) == written,
            "a term that is printed reads as itself");
  }
  if (choice >= 16 || parsed.terms.size() > 8 || text.find('\0') != text.npos) return;
  if (!run({"fit", "houses.csv", "--formula=" + text, "--lambda", choice % 2 == 0 ? "0" : "0.1",
            "--memory", "100MB", "-o", "saved"})) {
    return;
  }
  require(run({"show", "saved"}), "a model that was saved can be loaded");
  run({"predict", "saved", "new.csv", "--explain"});
}

}  // namespace ridgeback::fuzz
