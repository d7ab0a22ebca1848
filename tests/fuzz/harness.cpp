#include "harness.hpp"

#include <sanitizer/common_interface_defs.h>
#include <sys/time.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "command.hpp"

namespace ridgeback::fuzz {

std::string write(const std::string& name, std::string_view bytes) {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

std::string read(const std::string& name) {
  return (std::ostringstream() << std::ifstream(name, std::ios::binary).rdbuf()).str();
}

unsigned take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const unsigned char byte = input[0];
  input.remove_prefix(1);
  return byte;
}

bool run(Arguments arguments, const Arguments& flags) {
  // Declaring a command's options takes longer than most runs, so only one command is declared.
  const std::string& name = arguments[0];
  const auto declare = name == "fit"       ? cli::add_fit
                       : name == "predict" ? cli::add_predict
                       : name == "score"   ? cli::add_score
                       : name == "show"    ? cli::add_show
                                           : cli::add_summaries;
  cli::Command program("ridgeback", "");
  declare(program);
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  std::vector words{"ridgeback"};
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  return succeeds([&] {
    require(program.run(static_cast<int>(words.size()), words.data()) == 0,
            "the fuzzer gives flags that the command has");
  });
}

void require(bool holds, const char* promise) {
  if (holds) return;
  __sanitizer_report_error_summary("SUMMARY: a promise is broken:");
  __sanitizer_report_error_summary(promise);
  std::abort();
}

}  // namespace ridgeback::fuzz

// NOLINTBEGIN(readability-identifier-naming)

/// libFuzzer's own limits go by the clock, and so depend on what else the machine is doing.
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });  // Which asks libFuzzer to finish.
  std::signal(SIGPROF, [](int) { ridgeback::fuzz::require(false, "a small input is quick"); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr itimerval limit{.it_value = {.tv_sec = 20}}, none{};
  setitimer(ITIMER_PROF, &limit, nullptr);
  ridgeback::fuzz::test({reinterpret_cast<const char*>(data), size});
  setitimer(ITIMER_PROF, &none, nullptr);
  return 0;
}

// NOLINTEND(readability-identifier-naming)
