#include "io/partitions.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

namespace fs = std::filesystem;

/// With the bytes that are written as in %2F, unless those are no UTF-8.
std::string unescaped(std::string_view written) {
  std::string text;
  for (std::size_t at = 0; at < written.size(); ++at) {
    const std::string_view hex = written.substr(at + 1, 2);
    unsigned char byte = 0;
    const bool is_escape = written[at] == '%' && hex.size() == 2 &&
                           std::from_chars(hex.begin(), hex.end(), byte, 16).ptr == hex.end();
    text += is_escape ? static_cast<char>(byte) : written[at];
    if (is_escape) at += 2;
  }
  return is_utf8(text) ? text : spelled(written);
}

/// The name and the value of each folder above the file that has both, the innermost last.
std::vector<std::pair<std::string, std::string>> partitions_of(const fs::path& file) {
  std::vector<std::pair<std::string, std::string>> found;
  for (const fs::path& folder : file.lexically_normal().parent_path()) {
    const std::string_view text = folder.native();
    const std::size_t sign = text.find('=');
    if (sign == 0 || sign == text.npos) continue;
    const std::string_view value = text.substr(sign + 1);
    found.emplace_back(unescaped(text.substr(0, sign)),
                       value == "__HIVE_DEFAULT_PARTITION__" ? "" : unescaped(value));
  }
  return found;
}

/// Any other folder may be the log of a format such as Delta Lake, which keeps outdated files too.
void add_files(const fs::path& folder, std::vector<std::string>& files) {
  std::error_code failure;
  std::vector<fs::path> entries(fs::directory_iterator(folder, failure), {});
  if (failure) throw FileError("cannot read ", spelled(folder.native()), ": ", failure.message());
  std::ranges::sort(entries);
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename();
    const bool is_folder = fs::is_directory(entry, failure);
    if (name.starts_with('.') || (name.starts_with('_') && !is_folder)) continue;
    if (is_folder ? name.find('=') == name.npos : entry.extension() != ".parquet") {
      throw InvalidInput(spelled(folder.native()), " is a folder that holds ", quote(name),
                         ", and not only Parquet files and partitions\nhint: name the files of ",
                         "the table; export it first if it is in Delta Lake or Iceberg");
    }
    is_folder ? add_files(entry, files) : files.push_back(entry);
  }
}

}  // namespace

std::vector<std::string> files_among(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const std::size_t before = files.size();
    std::error_code absent;
    path != "-" && fs::is_directory(path, absent) ? add_files(path, files) : files.push_back(path);
    if (files.size() > before) continue;
    throw InvalidInput(spelled(path), " is a folder without Parquet files\nhint: name a file");
  }
  return files;
}

std::vector<FolderColumn> folder_columns(const std::vector<std::string>& files,
                                         const std::vector<std::string>& expected) {
  std::vector<FolderColumn> columns;
  for (std::size_t at = 0; at < files.size(); ++at) {
    for (const auto& [name, value] : partitions_of(files[at])) {
      auto column = std::ranges::find(columns, name, &FolderColumn::name);
      if (column == columns.end()) column = columns.insert(column, {name});
      if (column->values.size() < at) continue;  // An earlier file lacks it.
      column->values.resize(at);
      column->values.push_back(value);
    }
  }
  std::erase_if(columns, [&](const FolderColumn& column) {
    const std::vector<std::string>& values = column.values;
    return values.size() < files.size() ||
           (std::ranges::count(values, values[0]) == std::ssize(values) &&
            std::ranges::count(expected, column.name) == 0);
  });
  return columns;
}

}  // namespace ridgeback::io
