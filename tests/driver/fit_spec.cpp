// Fits a file through the public headers alone, for the test that compares the interfaces.
// Usage: ridgeback_fit_spec FILE [KEYWORD VALUE]...

#include <algorithm>
#include <iostream>
#include <ridgeback/ridgeback.hpp>

namespace {

void set(bool* field, const std::string& /*value*/) { *field = true; }
void set(std::optional<std::int64_t>* field, const std::string& value) {
  *field = std::stoll(value);
}
void set(std::optional<double>* field, const std::string& value) { *field = std::stod(value); }
void set(std::vector<double>* field, const std::string& value) {
  field->push_back(std::stod(value));
}
void set(std::string* field, const std::string& value) { *field = value; }
void set(std::vector<std::string>* field, const std::string& value) { field->push_back(value); }

}  // namespace

int main(int count, char** arguments) {
  ridgeback::Spec spec;
  const std::vector<ridgeback::Option> options = fit_options(spec);
  for (int i = 2; i + 1 < count; i += 2) {
    const auto option = std::ranges::find(options, arguments[i], &ridgeback::Option::keyword);
    if (option == options.end()) return 2;
    std::visit([&](auto* field) { set(field, arguments[i + 1]); }, option->field);
  }
  try {
    std::cout << fit(ridgeback::Dataset::files({arguments[1]}), spec).json();
  } catch (const ridgeback::InvalidInput& error) {
    std::cerr << error.what();
    return 1;
  }
}
