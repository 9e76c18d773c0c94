#include "metricore/metrics/ranking/listing.hpp"

#include "metricore/columns/checks.hpp"

namespace metricore::ranking {

void HeldListing::add(std::string_view query, std::vector<ListedDocument> entries) {
  if (queries_.encode(query) < std::ssize(entries_)) {
    fail(name_, " has two keys that read ", quoted_text(query), ". Keep one of them.");
  }
  size_ += std::ssize(entries);
  longest_ = std::max<Count>(longest_, entries.size());
  entries_.push_back(std::move(entries));
}

std::string HeldListing::place_of(Count query, const ListedDocument& entry) const {
  return message(name_, "[", quoted_text(queries()[query]), "][", quoted_text(entry.document), "]");
}

std::string quoted_text(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  constexpr char kDigits[] = "0123456789abcdef";
  std::string shown = "'";
  for (const unsigned char byte : text.substr(0, kLongest)) {
    if (byte >= ' ' && byte <= '~') {
      shown += static_cast<char>(byte);
    } else if (byte == '\t') {
      shown += "\\t";
    } else {
      shown += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
    }
  }
  return shown + (text.size() > kLongest ? "...'" : "'");
}

}  // namespace metricore::ranking
