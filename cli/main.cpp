#include <csignal>
#include <exception>
#include <new>

#include "command.hpp"
#include "ridgeback/front_end.hpp"
#include "terminal.hpp"

namespace {

constexpr const char* program_description =
    R"(Least squares and ridge regression, with the penalty tuned for you.

  ridgeback fit houses.csv --target price -o houses.rbm
  ridgeback predict houses.rbm new_houses.csv
  ridgeback score houses.rbm sold_houses.csv
  ridgeback show houses.rbm
  ridgeback lab bias-variance --plot risk.svg)";

[[gnu::used, gnu::section(".preinit_array")]] const auto before_libraries =
    ridgeback::linalg::fit_threads_under_limit;

/// A signal still ends the program at once, but leaves no half-written file.
void clean_up_on_signals() {
  struct sigaction action{};
  action.sa_flags = SA_RESETHAND;
  action.sa_handler = [](int signal) {
    ridgeback::store::discard_unfinished_file();
    std::raise(signal);
  };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction inherited{};
    sigaction(signal, nullptr, &inherited);
    if (inherited.sa_handler != SIG_IGN) sigaction(signal, &action, nullptr);  // As under nohup.
  }
  sigaction(SIGPIPE, &action, nullptr);  // A closed pipe is a quiet end, whatever the parent set.
  std::signal(SIGXFSZ, SIG_IGN);         // The write then fails, and is reported like a full disk.
}

}  // namespace

int main(int count, char** arguments) {
  using namespace ridgeback::cli;
  clean_up_on_signals();
  try {
    Command program("ridgeback", program_description);
    add_fit(program);
    add_predict(program);
    add_score(program);
    add_show(program);
    add_summaries(program);
    add_lab(program);
    return program.run(count, arguments);
  } catch (const std::bad_alloc&) {
    tell("error",
         "out of memory\nhint: give a smaller --memory, use fewer columns or powers, or raise the "
         "limit if ulimit or a job's scheduler sets one");
  } catch (const std::exception& fault) {
    tell("error", fault.what());
  }
  return 1;
}
