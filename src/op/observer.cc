#include "op/observer.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <vector>

#include "base/mutex.h"
#include "op/observer_pair.h"

namespace tailrace {
namespace {

using Members = std::vector<Observer*>;

// Calls its members in nested order, so that the last one added is closest to the op.
class ObserverGroup final : public Observer {
 public:
  explicit ObserverGroup(Members members) : members_(std::move(members)) {}

  bool WantsValues() const override { return Any(&Observer::WantsValues); }
  bool WantsSigns() const override { return Any(&Observer::WantsSigns); }
  bool WantsElements() const override { return Any(&Observer::WantsElements); }
  void BeginCall(std::string_view name) override {
    for (Observer* member : members_) member->BeginCall(name);
  }
  void EndCall() override {
    std::for_each(members_.rbegin(), members_.rend(), [](Observer* o) { o->EndCall(); });
  }
  void Before(const OpEvent& event) override {
    for (Observer* member : members_) member->Before(event);
  }
  void After(const OpEvent& event) override {
    std::for_each(members_.rbegin(), members_.rend(), [&](Observer* o) { o->After(event); });
  }

  void EnterGraph(const WatchedPlace& place) override {
    for (Observer* member : members_) member->EnterGraph(place);
  }
  void Computed(const ValueEvent& event) override {
    for (Observer* member : members_) member->Computed(event);
  }

 private:
  bool Any(bool (Observer::*wants)() const) const {
    return std::any_of(members_.begin(), members_.end(),
                       [&](Observer* o) { return (o->*wants)(); });
  }

  const Members members_;
};

std::atomic<Observer*> active_observer{nullptr};

void SetMembership(Observer& observer, bool is_member) {
  struct Registry {
    Mutex mutex;
    Members members;
    // Never freed, as a run may still hold any of them. There are only a few combinations.
    std::map<Members, ObserverGroup> groups;
  };
  static Registry& registry = *new Registry;
  const Lock lock(registry.mutex);
  Members& members = registry.members;
  if (!is_member) {
    std::erase(members, &observer);
  } else if (std::find(members.begin(), members.end(), &observer) == members.end()) {
    members.push_back(&observer);
  }
  active_observer = members.empty() ? nullptr
                    : members.size() == 1
                        ? members[0]
                        : &registry.groups.try_emplace(members, members).first->second;
}

}  // namespace

void AddObserver(Observer& observer) { SetMembership(observer, true); }

void RemoveObserver(Observer& observer) { SetMembership(observer, false); }

std::unique_ptr<Observer> PairObservers(Observer& outer, Observer& inner) {
  return std::make_unique<ObserverGroup>(Members{&outer, &inner});
}

Observer* ActiveObserver() { return active_observer.load(std::memory_order_acquire); }

}  // namespace tailrace
