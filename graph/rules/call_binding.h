// In: a kernel's parameters, and the kinds of a call's arguments. Out: which argument fills which parameter.
//
//   void add(int n, uint8_t* a, uint8_t* b, uint8_t* sum)
//   add(x, 64, y)   ->   {1, 0, 2, kOutputParameter}
//
// Keywords take their parameters first. Buffers then fill the pointers from the left, and numbers the other
// parameters. The pointers left over are the outputs.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/kernel_type.h"

namespace tilewright {

enum class ArgumentKind : uint8_t {
  Buffer,
  Scalar,
  Element,        // of an array: a number, or a one-element buffer where there are numbers to spare
  ZeroRankArray,  // likewise, and the first to be spared
  TracedElement,  // one with no value yet, so always a buffer
  Unusable,
};

struct CallArgument {
  ArgumentKind kind = ArgumentKind::Buffer;
  std::string keyword;    // empty if given by position
  std::string type_name;  // for messages
};

struct Callee {
  std::string name;
  std::vector<Parameter> parameters;
  std::vector<int> declared_outputs;  // parameters that are outputs wherever they stand; may be empty
  std::vector<int> earlier_outputs;   // those of the kernel's first call, in order; empty before it
  std::vector<int> in_place;          // parameters that take an argument, and are outputs too
};

inline constexpr int kOutputParameter = -1;

// For each parameter, the index of its argument, or kOutputParameter. Throws GraphError, with no line.
std::vector<int> bind_call(const Callee& callee, std::span<const CallArgument> arguments);

}  // namespace tilewright
