#pragma once

#include <span>
#include <string>
#include <string_view>

namespace metricore::files {

/// The lines of UTF-8 text that hold one of `words`, each followed by LF.
///
/// A word starts with a letter, and its ASCII letters match in either case. No ASCII letter or
/// digit may come just before it or, if it ends in one, just after it.
std::string lines_with_words(std::string_view text, std::span<const std::string> words);

}  // namespace metricore::files
