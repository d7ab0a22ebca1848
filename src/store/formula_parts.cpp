#include "store/formula_parts.hpp"

#include "report/text.hpp"
#include "store/json_values.hpp"
#include "terms/formula/basis/layout.hpp"
#include "terms/formula/record.hpp"
#include "terms/formula/syntax/binder.hpp"

namespace ridgeback::store {
namespace {

using Eigen::VectorXd;
using formula::Margin;
using formula::Transform;

const std::vector<std::string> margin_kinds{"powers", "orthogonal", "waves",
                                            "hats",   "levels",     "is_missing"};

/// That of the model format which brought arithmetic. An older reader knows only the short names.
constexpr int version_with_arithmetic = 2;

void require(bool holds) {
  if (!holds) throw Damaged("the parts of its formula do not fit together");
}

Index index_in(const Json& entry, Index count) {
  return count_in(entry, "an index in its formula", count);
}

std::vector<Index> indices_in(const Json& list, Index count) {
  std::vector<Index> indices;
  for (const Json& entry : list) indices.push_back(index_in(entry, count));
  return indices;
}

/// JSON has null for what is not finite.
double number_in(const Json& entry) {
  return entry.is_null() ? table::missing_cell : entry.get<double>();
}

/// A chart needs no more digits.
Json rounded(const VectorXd& values) {
  Json list = Json::array();
  for (const double value : values)
    list.push_back(Json::parse(std::isfinite(value) ? report::general(value, 9) : "null"));
  return list;
}

VectorXd vector_in(const Json& list) {
  VectorXd values(list.size());
  for (Index k = 0; const Json& entry : list) values[k++] = number_in(entry);
  return values;
}

/// A column and a transform's short name if they can say it, which every reader knows.
Json json_of(const formula::Expression& input) {
  const formula::Expression& column = *columns_in(input)[0];
  for (const Transform* known :
       {&Transform::none, &Transform::log, &Transform::log1p, &Transform::sqrt}) {
    if (text_of(known->of(column.name)) == text_of(input))
      return {{"column", column.column}, {"transform", known->name()}};
  }
  return {{"input", text_of(input)}};
}

formula::Expression input_in(const Json& entry, const table::Schema& schema) {
  if (entry.contains("input")) return formula::parse_expression(entry.at("input"));
  return Transform::named(entry.at("transform"))
      .of(schema.columns[index_in(entry.at("column"), std::ssize(schema.columns))].name);
}

Json json_of(const Margin& margin) {
  Json entry{{"kind", margin_kinds[static_cast<std::size_t>(margin.kind)]},
             {"width", margin.width},
             {"first_power", margin.first_power},
             {"lowest", margin.lowest},
             {"highest", margin.highest},
             {"knots", margin.knots},
             {"places", margin.places},
             {"period", margin.period},
             {"line_scale", margin.line_scale},
             {"means", margin.means}};
  entry.update(json_of(margin.input));
  return entry;
}

Margin margin_in(const Json& entry, formula::Expression input) {
  Margin margin{named<Margin::Kind>(margin_kinds, entry.at("kind"), "a margin of its formula"),
                std::move(input),
                index_in(entry.at("width"), formula::Block::most_products),
                static_cast<int>(index_in(entry.at("first_power"), 100)),
                entry.at("lowest"),
                entry.at("highest"),
                entry.at("knots"),
                entry.at("places"),
                entry.at("period"),
                entry.at("line_scale"),
                entry.at("means")};
  require(margin.is_sound());
  return margin;
}

Json json_of(const Effect& effect) {
  Json traces = Json::array();
  for (const Effect::Trace& trace : effect.traces) {
    traces.push_back({{"name", trace.name},
                      {"x", rounded(trace.x)},
                      {"y", rounded(trace.y)},
                      {"labels", trace.labels},
                      {"values", rounded(trace.values)},
                      {"errors", rounded(trace.errors)},
                      {"density", rounded(trace.density)},
                      {"period", trace.period}});
  }
  return {{"name", effect.name},        {"columns", effect.columns},
          {"mean", effect.mean},        {"deviation", effect.deviation},
          {"share", effect.share},      {"degrees_of_freedom", effect.degrees_of_freedom},
          {"traces", std::move(traces)}};
}

Effect effect_in(const Json& entry) {
  Effect effect{entry.at("name"),  entry.at("columns"),
                entry.at("mean"),  entry.at("deviation"),
                entry.at("share"), number_in(entry.at("degrees_of_freedom"))};
  for (const Json& given : entry.at("traces")) {
    const Effect::Trace& trace = effect.traces.emplace_back(Effect::Trace{
        given.at("name"), vector_in(given.at("x")), vector_in(given.at("y")), given.at("labels"),
        vector_in(given.at("values")), vector_in(given.at("errors")),
        vector_in(given.value("density", Json::array())), given.value("period", 0.0)});
    const auto fits = [&](Index size) { return size == 0 || size == trace.x.size(); };
    require(trace.values.size() == trace.x.size() && fits(trace.y.size()) &&
            fits(trace.errors.size()) && fits(trace.density.size()) && trace.period >= 0 &&
            fits(std::ssize(trace.labels)) &&
            std::ssize(effect.columns) >= (trace.y.size() > 0 || !trace.name.empty() ? 2 : 1));
  }
  return effect;
}

formula::Part part_in(const Json& entry, const std::vector<std::shared_ptr<const Margin>>& margins,
                      Index columns) {
  std::vector<std::shared_ptr<const Margin>> own;
  for (const Index k : indices_in(entry.at("margins"), std::ssize(margins)))
    own.push_back(margins[k]);
  const Index products = formula::count_products(own);
  std::vector<Index> cells = indices_in(entry.at("cells"), products);
  std::vector<double> weights = entry.at("weights");
  std::vector<std::string> names = entry.at("names");
  require(own.size() <= 10 && products <= formula::Block::most_products && !cells.empty() &&
          weights.size() == cells.size() && names.size() == cells.size() &&
          std::ranges::adjacent_find(cells, std::greater_equal{}) == cells.end());
  return {std::make_shared<formula::Block>(std::move(own), std::move(cells), std::move(weights)),
          entry.at("term"), "", indices_in(entry.at("columns"), columns), std::move(names)};
}

}  // namespace

void add_formula(const table::Encoding& encoding, Archive& archive) try {
  const formula::Record& record = *encoding.record;
  Json margins = Json::array(), parts = Json::array(), effects = Json::array();
  std::map<const Margin*, Index> numbers;
  for (const formula::Part& part :
       dynamic_cast<const formula::FormulaTerms&>(*encoding.terms).parts()) {
    std::vector<Index> own;
    for (const auto& margin : part.block->margins()) {
      const auto [found, is_new] = numbers.emplace(margin.get(), numbers.size());
      if (is_new) margins.push_back(json_of(*margin));
      own.push_back(found->second);
    }
    parts.push_back(
        {{"term", part.term},
         {"columns", part.columns},
         {"effect", record.effects.empty() ? Json() : Json(record.effect_of_part[parts.size()])},
         {"margins", own},
         {"cells", part.block->cells()},
         {"weights", part.block->weights()},
         {"names", part.names}});
  }
  for (const Effect& effect : record.effects) effects.push_back(json_of(effect));
  const formula::Response& response = record.response;
  if (!response.transform.has_short_name() ||
      std::ranges::any_of(margins, [](const Json& margin) { return margin.contains("input"); }))
    archive.version = std::max(archive.version, version_with_arithmetic);
  archive.metadata["formula"] = Json{
      {"text", record.text},
      {"was_found", record.was_found},
      {"has_own_penalties", record.has_own_penalties},
      {"transform", response.transform.name()},
      {"correction", response.correction},
      {"lowest", response.lowest},
      {"highest", response.highest},
      {"margins", std::move(margins)},
      {"parts", std::move(parts)},
      {"effects",
       std::move(effects)}}.dump();
} catch (const Json::type_error&) {
  throw Damaged("its formula is not UTF-8");
}

void read_formula(const Archive& archive, table::Encoding& encoding) try {
  const Json saved = Json::parse(archive.metadata.at("formula"));
  const Index columns = std::ssize(encoding.schema.columns);
  formula::Record record{saved.at("text"),
                         {Transform::named(saved.at("transform")), saved.at("correction"),
                          saved.at("lowest"), saved.at("highest")},
                         saved.at("was_found"),
                         saved.at("has_own_penalties")};
  require(record.response.lowest <= record.response.highest);
  for (const Json& entry : saved.at("effects")) record.effects.push_back(effect_in(entry));
  std::vector<std::shared_ptr<const Margin>> margins;
  const formula::Binder binder(encoding.schema);
  for (const Json& entry : saved.at("margins"))
    margins.push_back(
        std::make_shared<Margin>(margin_in(entry, binder.bind(input_in(entry, encoding.schema)))));
  std::vector<formula::Part> parts;
  for (const Json& entry : saved.at("parts")) {
    parts.push_back(part_in(entry, margins, columns));
    if (record.effects.empty() && entry.at("effect").is_null()) continue;  // Several classes.
    record.effect_of_part.push_back(index_in(entry.at("effect"), std::ssize(record.effects)));
  }
  encoding.terms = std::make_shared<formula::FormulaTerms>(std::move(parts));
  encoding.record = std::make_shared<formula::Record>(std::move(record));
} catch (const Json::exception&) {
  throw Damaged("the description of its formula is not the JSON expected");
} catch (const formula::Fault& fault) {
  throw Damaged("the arithmetic in its formula cannot be read, as ", fault.what());
}

}  // namespace ridgeback::store
