#pragma once

// What the fuzzers share. They run in a scratch folder, which has the files of seeds.py.
// A ridgeback::Error is the right answer to bad input; any other exception is a finding.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ridgeback/error.hpp"

namespace ridgeback::fuzz {

using Arguments = std::vector<std::string>;

/// Each fuzzer defines it. It has to end within a limit of processor time.
void test(std::string_view input);

/// Returns the name.
std::string write(const std::string& name, std::string_view bytes);
[[nodiscard]] std::string read(const std::string& name);

/// Removes the first byte and returns it, or 0. It chooses among options.
unsigned take_byte(std::string_view& input);

/// Whether `work` ended without an Error.
bool succeeds(const auto& work) {
  try {
    work();
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Runs the command line on the arguments and the flags, and returns whether it succeeded.
bool run(Arguments arguments, const Arguments& flags = {});

/// Ends the process with a finding unless `holds`.
void require(bool holds, const char* promise);

}  // namespace ridgeback::fuzz
