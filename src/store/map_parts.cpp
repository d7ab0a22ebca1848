#include "store/map_parts.hpp"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

namespace ridgeback::store {
namespace {

using Json = nlohmann::json;

std::string prefix_of(std::size_t group) { return "map." + std::to_string(group) + "."; }

/// Messages quote kinds and names, so they must be fit for a terminal.
std::string plain(std::string text) {
  if (text.size() <= 32 &&
      std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) || c == ' '; }))
    return text;
  throw Damaged("its feature map has an unknown part");
}

Index whole(const Json& value) {
  if (!value.is_number_unsigned() || value > (Index{1} << 40)) {
    throw Damaged("its feature map has a column or a count that is not a whole number in range");
  }
  return value.get<Index>();
}

}  // namespace

void add_map(const FeatureMap& map, Archive& archive) {
  Json groups = Json::array();
  for (const TermGroup& group : map.groups()) {
    if (group.function) {
      throw Damaged("its feature map calls your own function, and a model file holds no code; use ",
                    "the built-in maps, or pickle the estimator in Python");
    }
    for (const auto& [name, values] : group.numbers) {
      archive.tensors[prefix_of(groups.size()) + name] = {
          Scalar::float64, {values.cols(), values.rows()}, values.data()};
    }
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
    const std::string prefix = prefix_of(groups.size());
    TermGroup& group = groups.emplace_back();
    group.kind = plain(entry.at("kind").get<std::string>());
    for (const Json& column : entry.at("columns")) group.columns.push_back(whole(column));
    for (auto at = archive.tensors.lower_bound(prefix);
         at != archive.tensors.end() && at->first.starts_with(prefix); ++at) {
      const std::string name = plain(at->first.substr(prefix.size()));
      const Tensor& tensor = at->second;
      if (tensor.scalar != Scalar::float64 || tensor.shape.size() != 2 || tensor.bytes().empty()) {
        throw Damaged("its feature map's ", name, " is not an F64 matrix");
      }
      group.numbers[name] = Eigen::MatrixXd::Map(static_cast<const double*>(tensor.data),
                                                 tensor.shape[1], tensor.shape[0]);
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
