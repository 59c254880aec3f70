#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace tailrace::profiles {

// Keeps at most `most` items, the largest first. Equal ones keep their order.
template <class Item, class Size>
void KeepLargest(std::vector<Item>& items, size_t most, Size size_of) {
  // Sorting only these compiles the sort once, whatever the items are.
  std::vector<std::pair<int64_t, size_t>> order;
  order.reserve(items.size());
  for (const Item& item : items)
    order.emplace_back(-static_cast<int64_t>(size_of(item)), order.size());
  most = std::min(most, items.size());
  std::partial_sort(order.begin(), order.begin() + static_cast<ptrdiff_t>(most), order.end());
  std::vector<Item> kept(most);
  for (size_t i = 0; i < most; ++i) kept[i] = std::move(items[order[i].second]);
  items = std::move(kept);
}

}  // namespace tailrace::profiles
