// What a checked build wraps round a loop whose hints promise a number of trips (see
// kernels/source/loop_promises.h). Each wrapper is a loop that runs once, so the user's other pragmas still
// find a loop after them.
#pragma once

#ifdef TILEWRIGHT_CHECKS

#include "tilewright/lanes/address.h"

extern "C" TILEWRIGHT_FAULT void tilewright_broken_loop_promise(long long least, long long most,
                                                                long long made);

namespace tilewright::loops {

// The loop that ended last. Its promises read it here, and not by name, since an #if may drop either.
static int last_id = 0;
static long long last_trips = 0;

struct Loop {
  TILEWRIGHT_INLINE constexpr bool runs() {
    if (started && !__builtin_is_constant_evaluated()) {
      last_id = id;
      last_trips = trips;
    }
    return started = !started;
  }

  int id;
  bool started = false;
  long long trips = 0;
};

struct Count {
  constexpr Count() = default;
  template <class Number>
  TILEWRIGHT_INLINE constexpr explicit Count(Number number) : value(static_cast<long long>(number)) {}

  long long value = -1;
};

struct Promise {
  TILEWRIGHT_INLINE constexpr bool runs() {
    if (started && !__builtin_is_constant_evaluated() && last_id == id) {
      if (last_trips < least.value || (most.value > 0 && last_trips > most.value)) {
        tilewright_broken_loop_promise(least.value, most.value, last_trips);
      }
    }
    return started = !started;
  }

  int id;
  Count least;
  Count most;
  bool started = false;
};

}  // namespace tilewright::loops

// NOLINTBEGIN(bugprone-macro-parentheses): the counts come with their own
#define TILEWRIGHT_PROMISE(id, least, most)                                                  \
  for (::tilewright::loops::Promise tilewright_promise{id, ::tilewright::loops::Count least, \
                                                       ::tilewright::loops::Count most};     \
       tilewright_promise.runs();)
// NOLINTEND(bugprone-macro-parentheses)
#define TILEWRIGHT_LOOP(id) for (::tilewright::loops::Loop tilewright_loop{id}; tilewright_loop.runs();)
#define TILEWRIGHT_TRIP               \
  if (++tilewright_loop.trips == 0) { \
  } else
#pragma clang diagnostic ignored "-Wdangling-else"

#endif
