// MLIR-AIE's loop hints, which change no value on a host. A checked build reads the loop counts from the
// text.
#pragma once

#define AIE_PREPARE_FOR_PIPELINING
#define AIE_NO_PREPARE_FOR_PIPELINING
#define AIE_PREPARE_FOR_POSTPIPELINING
#define AIE_LOOP_UNROLL_FULL
#define AIE_LOOP_NO_UNROLL
#define AIE_LOOP_FLATTEN
#define AIE_LOOP_GPR_REALLOC
#define AIE_KEEP_SW_LOOP
#define AIE_NO_HW_LOOP

#define AIE_LOOP_UNROLL(...)
#define AIE_LOOP_MIN_ITERATION_COUNT(...)
#define AIE_LOOP_MAX_ITERATION_COUNT(...)
#define AIE_LOOP_RANGE(...)
#define AIE_TRY_INITIATION_INTERVAL(...)
#define AIE_PEEL_PIPELINED_LOOP(...)
#define AIE_KEEP_FREE_FOR_PIPELINING(...)
#define AIE_MODULO_SCHEDULING_BUDGET_RATIO(...)
#define AIE_ALLOCATE(...)
#define AIE_LOOP_HINT(...)

// Calls `body` `count` times. The other arguments help the device to pipeline the loop.
#define VERSIONED_LOOP(least_count, count, body, ...) \
  for (int tilewright_calls = 0; tilewright_calls < (count); ++tilewright_calls) (body)()
