#include "store/map_parts.hpp"

#include <algorithm>
#include <cctype>

#include "store/json_values.hpp"
#include "store/model_file.hpp"

namespace ridgeback::store {
namespace {

std::string prefix_of(std::size_t group) { return "map." + std::to_string(group) + "."; }

/// Messages quote kinds and names, so they must be fit for a terminal.
std::string plain(std::string text) {
  if (text.size() <= 32 &&
      std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) || c == ' '; }))
    return text;
  throw Damaged("its feature map has an unknown part");
}

Index whole(const Json& value) {
  return count_in(value, "a column or a count in its feature map", Index{1} << 40);
}

}  // namespace

void add_map(const FeatureMap& map, Archive& archive) {
  Json groups = Json::array();
  for (const TermGroup& group : map.groups()) {
    if (group.function) {
      throw Damaged("its feature map calls your own function, and a model file holds no code; use ",
                    "the built-in maps, or pickle the estimator in Python");
    }
    for (const auto& [name, values] : group.numbers)
      archive.tensors[prefix_of(groups.size()) + name] = tensor_of(values);
    groups.push_back({{"kind", group.kind}, {"columns", group.columns}});
  }
  archive.metadata["map"] =
      Json{{"features", map.features()}, {"is_kernel", map.is_kernel()}, {"groups", groups}}.dump();
}

std::shared_ptr<const FeatureMap> map_in(const Archive& archive) try {
  if (!archive.metadata.contains("map")) return nullptr;
  const Json described = Json::parse(archive.metadata.at("map"));
  std::vector<TermGroup> groups;
  for (const Json& entry : described.at("groups")) {
    auto numbers = matrices_under(archive, prefix_of(groups.size()));
    TermGroup& group = groups.emplace_back();
    group.kind = plain(entry.at("kind").get<std::string>());
    for (const Json& column : entry.at("columns")) group.columns.push_back(whole(column));
    for (auto& [name, values] : numbers) {
      if (values.size() == 0) throw Damaged("its feature map's ", plain(name), " is empty");
      group.numbers[plain(name)] = std::move(values);
    }
  }
  return std::make_shared<FeatureMap>(whole(described.at("features")), std::move(groups),
                                      described.at("is_kernel").get<bool>());
} catch (const Json::exception&) {
  throw Damaged("the description of its feature map is not the JSON expected");
} catch (const InvalidInput& fault) {
  const std::string_view message = fault.what();
  throw Damaged("in its feature map, ",
                message.substr(0, message.find(';')));  // Without the advice.
}

}  // namespace ridgeback::store
