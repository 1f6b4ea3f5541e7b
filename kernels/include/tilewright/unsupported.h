// The rest of the device's API, declared only so that using it gives an error that says "not supported".
#pragma once

#include "tilewright/scalars.h"

namespace tilewright {

// Converts to everything, so that no other error comes before ours.
struct AnyResult {
  template <class T>
  operator T() const {
    __builtin_trap();
  }
};

}  // namespace tilewright

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define TILEWRIGHT_NO_TYPE(name, why) struct TILEWRIGHT_UNSUPPORTED(why) name;
#define TILEWRIGHT_NO_TEMPLATE(name, why, ...) \
  template <__VA_ARGS__>                       \
  class TILEWRIGHT_UNSUPPORTED(why) name;
// The two forms between them accept any explicit template arguments that these functions are given.
#define TILEWRIGHT_NO_FUNCTION(name, why)       \
  template <auto..., class... Arguments>        \
  TILEWRIGHT_UNSUPPORTED(why)                   \
  tilewright::AnyResult name(Arguments&&...);   \
  template <class, auto..., class... Arguments> \
  TILEWRIGHT_UNSUPPORTED(why)                   \
  tilewright::AnyResult name(Arguments&&...);
// A file may mention these, as long as the kernel's entry does not reach the call.
#define TILEWRIGHT_NO_CALL(name, why)                                                      \
  template <class... Arguments>                                                            \
  TILEWRIGHT_INLINE tilewright::AnyResult name(Arguments&&...)                             \
      __attribute__((diagnose_if(true, "not supported by Tilewright: " why, "warning"))) { \
    __builtin_trap();                                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define TILEWRIGHT_CORE_STREAMS \
  "a core's streams; pass results between kernels through buffers, or the cascade"
#define TILEWRIGHT_LOCKS "locks; the callgraph decides when a kernel holds its buffers"
#define TILEWRIGHT_ADF "ADF graph ports; take pointers instead"
#define TILEWRIGHT_SPARSE "native sparse vectors; use aie::sparse_vector"
#define TILEWRIGHT_FIRST_GENERATION "this belongs to the first AI Engine, which is in no NPU"
#define TILEWRIGHT_INTRINSIC "this intrinsic; use the aie:: functions"
#define TILEWRIGHT_REGISTERS "the tile's registers"

namespace tilewright::intrinsics {

TILEWRIGHT_NO_TYPE(v128int8_sparse, TILEWRIGHT_SPARSE)
TILEWRIGHT_NO_TYPE(v64int16_sparse, TILEWRIGHT_SPARSE)
TILEWRIGHT_NO_TYPE(v64bfloat16_sparse, TILEWRIGHT_SPARSE)

TILEWRIGHT_NO_TYPE(acc80, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_TYPE(cacc80, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_TYPE(v8acc48, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_TYPE(v16acc48, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_TYPE(v8acc80, TILEWRIGHT_FIRST_GENERATION)

TILEWRIGHT_NO_CALL(get_scd, "this spelling; name the type, as in get_scd_v16int32")
TILEWRIGHT_NO_CALL(put_ms, TILEWRIGHT_CORE_STREAMS)
TILEWRIGHT_NO_CALL(get_ss, TILEWRIGHT_CORE_STREAMS)
TILEWRIGHT_NO_CALL(get_ss_int, TILEWRIGHT_CORE_STREAMS)
TILEWRIGHT_NO_CALL(get_ss_uint, TILEWRIGHT_CORE_STREAMS)
TILEWRIGHT_NO_CALL(get_ss_float, TILEWRIGHT_CORE_STREAMS)
TILEWRIGHT_NO_CALL(get_ss_v16int32, TILEWRIGHT_CORE_STREAMS)
TILEWRIGHT_NO_CALL(put_ms_nb, TILEWRIGHT_CORE_STREAMS)
TILEWRIGHT_NO_CALL(get_ss_nb, TILEWRIGHT_CORE_STREAMS)

TILEWRIGHT_NO_CALL(acquire, TILEWRIGHT_LOCKS)
TILEWRIGHT_NO_CALL(acquire_equal, TILEWRIGHT_LOCKS)
TILEWRIGHT_NO_CALL(acquire_greater_equal, TILEWRIGHT_LOCKS)
TILEWRIGHT_NO_CALL(release, TILEWRIGHT_LOCKS)

TILEWRIGHT_NO_FUNCTION(get_coreid, "a kernel's result may not depend on its tile")
TILEWRIGHT_NO_FUNCTION(get_cycles, "the simulator does not count a core's cycles")
TILEWRIGHT_NO_FUNCTION(chess_cycle_count, "the simulator does not count a core's cycles")
TILEWRIGHT_NO_FUNCTION(read_tm, TILEWRIGHT_REGISTERS)
TILEWRIGHT_NO_FUNCTION(write_tm, TILEWRIGHT_REGISTERS)
TILEWRIGHT_NO_FUNCTION(set_fpmulmac_mask, TILEWRIGHT_REGISTERS)
TILEWRIGHT_NO_FUNCTION(set_fp2int_mask, TILEWRIGHT_REGISTERS)
TILEWRIGHT_NO_FUNCTION(set_fp2bf_mask, TILEWRIGHT_REGISTERS)

TILEWRIGHT_NO_FUNCTION(addsub, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(neg_gtz, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(abs_gtz, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(bneg_ltz, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(min_abs, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(max_abs, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(lt_abs, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(ge_abs, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(fix2float, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(float2fix, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(clr32, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(clb, TILEWRIGHT_INTRINSIC)
TILEWRIGHT_NO_FUNCTION(population_count, TILEWRIGHT_INTRINSIC)

TILEWRIGHT_NO_FUNCTION(readincr, TILEWRIGHT_ADF)
TILEWRIGHT_NO_FUNCTION(readincr_v, TILEWRIGHT_ADF)
TILEWRIGHT_NO_FUNCTION(writeincr, TILEWRIGHT_ADF)
TILEWRIGHT_NO_TEMPLATE(input_stream, TILEWRIGHT_ADF, class)
TILEWRIGHT_NO_TEMPLATE(output_stream, TILEWRIGHT_ADF, class)
TILEWRIGHT_NO_TEMPLATE(input_window, TILEWRIGHT_ADF, class)
TILEWRIGHT_NO_TEMPLATE(output_window, TILEWRIGHT_ADF, class)
TILEWRIGHT_NO_TEMPLATE(input_cascade, TILEWRIGHT_ADF, class)
TILEWRIGHT_NO_TEMPLATE(output_cascade, TILEWRIGHT_ADF, class)
TILEWRIGHT_NO_FUNCTION(window_readincr, TILEWRIGHT_ADF)
TILEWRIGHT_NO_FUNCTION(window_readincr_v, TILEWRIGHT_ADF)
TILEWRIGHT_NO_FUNCTION(window_writeincr, TILEWRIGHT_ADF)

}  // namespace tilewright::intrinsics
