#include "table/roles.hpp"

#include <algorithm>
#include <array>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/no_rows.hpp"

namespace ridgeback::table {

void refuse_empty(const Source& source) {
  throw NoRows({}, source.name(), " has a header and no rows\nhint: add one observation a line");
}

void refuse_weight(const std::string& cell, double weight) {
  throw InvalidInput(cell,
                     weight < 0 ? ": found the negative weight " + report::general(weight)
                                : ": expected a weight, found a missing value",
                     "\nhint: use weights of 0 or more");
}

bool names_rows(const Heading& heading) {
  constexpr std::array<std::string_view, 5> names{"Unnamed: 0", "...1", "rownames", "row.names",
                                                  "rowname"};
  return heading.is_row_names || std::ranges::count(names, heading.name) > 0;
}

Roles::Roles(const Source& source, const TableOptions& options, const Needs& needs)
    : readings(readings_given(source, options.cells)) {
  using Role = Slot::Role;
  const Names names(source);
  const std::vector<Heading>& headings = source.headings();
  const auto named = [&](std::string_view name) { return option(options.cells, name); };

  std::vector<std::string> claims(headings.size());
  const auto claim = [&](const std::vector<std::string>& arguments, std::string_view name) {
    const std::string by = named(name);
    std::vector<Index> columns = names.select(arguments, by);
    for (const Index column : columns) {
      if (!claims[column].empty() && claims[column] != named("ignore")) {
        throw InvalidInput("column ", report::quote(headings[column].name), " is given to ",
                           claims[column], " and again to ", by, "\nhint: give it only once");
      }
      claims[column] = by;
    }
    return columns;
  };

  std::vector<Slot> others;
  for (const Index column : claim(options.targets, "target"))
    others.push_back({column, Role::target});
  targets = std::ssize(others);
  if (targets == 0) throw InvalidInput("there is no target\nhint: name it with ", named("target"));
  others[0].as_levels = needs.has_classes && targets == 1;
  if (!options.weights.empty()) {
    weights = std::ssize(others);
    others.push_back({names.select_one(options.weights, named("weights")), Role::weight});
    claim({options.weights}, "weights");
  }
  // A label may also be a feature, but neither a target nor the weights.
  std::vector<Index> labelled;
  for (const Needs::Label& label : needs.labels) {
    labelled.push_back(names.select_one(label.column, named(label.option)));
    claim({label.column}, label.option);
    claims[labelled.back()].clear();
  }
  claim(options.features, "features");
  claim(options.ignored, "ignore");

  std::vector<bool> is_categorical(headings.size());
  const std::string unclaimed = options.features.empty() ? "" : named("features");
  for (const Index column : names.select(options.categorical, named("categorical"))) {
    is_categorical[column] = true;
    if (claims[column] == unclaimed) continue;
    throw InvalidInput(named("categorical"), " names ", report::quote(headings[column].name),
                       ", which is not a feature\nhint: name a column that is predicted from");
  }
  const auto label_of = [&](Index column) {
    const auto found = std::ranges::find(labelled, column);
    return found != labelled.end() ? &needs.labels[found - labelled.begin()] : nullptr;
  };
  for (Index column = 0; column < std::ssize(headings); ++column) {
    if (claims[column] != unclaimed) continue;
    const auto given = readings.find(headings[column].name);
    const bool is_read = given != readings.end();
    const bool is_chosen = !options.features.empty() || is_categorical[column];
    const Needs::Label* label = label_of(column);
    if (label != nullptr && label->left_out && !is_chosen) {
      only_labels.push_back({headings[column].name, *label->left_out});
    } else if (needs.has_features_apart) {
      continue;
    } else if (!is_chosen && !is_read && names_rows(headings[column])) {
      row_names.push_back(column);
    } else {
      const bool as_levels = is_categorical[column] || (label != nullptr && label->is_category) ||
                             (is_read ? given->second.kind == Reading::Kind::text
                                      : headings[column].type == Heading::Type::category);
      slots.push_back({column, Role::feature, as_levels, is_chosen || is_read});
    }
  }
  features = std::ssize(slots);
  if (features == 0 && !needs.has_features_apart) {
    const std::string advice = headings.size() == 1 ? source.advice_on_names() : "";
    throw InvalidInput(source.name(), " has no column left to predict from\nhint: ",
                       advice.empty() ? "keep a feature beside the target" : advice);
  }
  slots.insert(slots.end(), others.begin(), others.end());
  if (weights) *weights += features;
  for (const Index column : labelled) {
    labels.push_back(std::ranges::find(slots, column, &Slot::column) - slots.begin());
    if (labels.back() == std::ssize(slots)) slots.push_back({column, Role::label, true});
    Slot& slot = slots[labels.back()];
    slot.is_label = true;
    slot.is_time = label_of(column)->is_time;
    if (slot.is_time && is_categorical[column]) {
      throw InvalidInput(
          report::quote(headings[column].name), " is given to ", option(options.cells, "time"),
          " and to ", option(options.cells, "categorical"),
          ", but later rows have levels that no earlier one has\nhint: drop one of them");
    }
    slot.as_levels &= !slot.is_time;
  }
  for (Slot& slot : slots) {
    const Heading& heading = headings[slot.column];
    const auto given = readings.find(heading.name);
    if (given == readings.end()) continue;
    slot.needs_text = given->second.needs_text(heading.type != Heading::Type::unknown);
    if (slot.as_levels == (given->second.kind == Reading::Kind::text)) continue;
    throw InvalidInput(read_option(options.cells, heading.name, given->second.how()),
                       " does not suit the column, which is taken as ",
                       slot.as_levels ? "levels" : "numbers",
                       "\nhint: drop one of the options that name it");
  }
}

std::vector<Wanted> Roles::wanted() const {
  std::vector<Wanted> columns;
  columns.reserve(slots.size());
  for (const Slot& slot : slots)
    columns.push_back({slot.column, slot.as_levels || slot.needs_text});
  return columns;
}

}  // namespace ridgeback::table
