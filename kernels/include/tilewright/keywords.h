// The keywords and hints of the device compilers, as macros that change no value on a host. A checked
// build reads the loop counts from the text.
// Comes after the system headers, which use `__restrict` themselves.
#pragma once

#include "tilewright/loop_promises.h"

#define chess_prepare_for_pipelining
#define chess_flatten_loop
#define chess_keep_sw_loop
#define chess_keep_sw_loop2
#define chess_no_hw_loop
#define chess_no_warn_pipelining
#define chess_no_warn_unroll
#define chess_unroll_loop_preamble
#define chess_protect_access
#define chess_output

#define chess_loop_range(...)
#define chess_loop_count(...)
#define chess_unroll_loop(...)
#define chess_require_pipelining(...)
#define chess_peel_pipelined_loop(...)
#define chess_pipeline_initiation_interval(...)
#define chess_pipeline_adjust_preamble(...)
#define chess_pipeline_non_leaf_loop_solution(...)
#define chess_modulo_scheduling_budget_ratio(...)
#define chess_separator(...)
#define chess_separator_scheduler(...)
#define chess_separator_scheduler_local(...)
#define chess_memory_fence(...)
#define chess_report(...)
#define chess_assert(...)
#define chess_error(...)
#define chess_warning(...)
#define chess_extra_options(...)
#define chess_property(...)
#define chess_storage(...)
#define __aie_register(...)

#define chess_alignof(type) (sizeof(type) < 32 ? sizeof(type) : 32)
#define chess_copy(...) (__VA_ARGS__)
#define chess_dont_chain(...) (__VA_ARGS__)
#define chess_const(...) false
#define chess_manifest(...) false

#define __aie_dm_resource_a
#define __aie_dm_resource_b
#define __aie_dm_resource_c
#define __aie_dm_resource_d
#define __aie_dm_resource_ab
#define __aie_dm_resource_ac
#define __aie_dm_resource_ad
#define __aie_dm_resource_bc
#define __aie_dm_resource_bd
#define __aie_dm_resource_cd
#define __aie_dm_resource_stack

// Published kernels read and write one buffer through several restrict pointers.
#define restrict
#define __restrict
#define __restrict__

// Clang rejects Peano's options of `#pragma clang loop`, but expands macros there. Each becomes a different
// harmless option, because a loop may not repeat one.
#define min_iteration_count(...) distribute(disable)
#define max_iteration_count(...) vectorize_predicate(disable)

// Peano's headers open their functions with this and leave it defined, so kernels use it too.
#define INTRINSIC(...) static inline __attribute__((always_inline)) __VA_ARGS__

// So do the API's headers with these.
#define __aie_inline __attribute__((always_inline))
#define __aie_noinline __attribute__((noinline))

using TilewrightFloat16 TILEWRIGHT_DEVICE_LACKS("Peano has no _Float16; use bfloat16") = _Float16;
#define _Float16 TilewrightFloat16

#define __SIGN_UNSIGNED 0
#define __SIGN_SIGNED 1

// Trace events change no data.
inline void event0() {}
inline void event1() {}
inline void event_warning() {}
inline void event_error() {}
