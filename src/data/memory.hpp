#pragma once

#include <string>

namespace ridgeback::data {

/// The bytes that this process can hope for: the machine's, or its container's if that has fewer.
double memory_limit();

/// As in "3.2 GB".
std::string size_text(double bytes);

/// Throws InvalidInput if `what` needs more than the limit, with its size and the advice.
void require_memory(double bytes, const std::string& what, const char* advice);

}  // namespace ridgeback::data
