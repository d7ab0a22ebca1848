#pragma once

#include "command.hpp"
#include "ridgeback/formula.hpp"

namespace ridgeback::cli {

struct FormulaArguments {
  std::string text;
  bool is_automatic = false;

  void declare(Command& command);
  [[nodiscard]] bool is_wanted() const { return is_automatic || !text.empty(); }

  /// The other flags that were given.
  struct Others {
    bool make_terms;   ///< Or classes.
    bool set_penalty;  ///< In a way that Options does not show.
    bool test_terms;
  };
  /// Refuses those that do not go with a formula.
  void check(const Others& others) const;
};

}  // namespace ridgeback::cli
