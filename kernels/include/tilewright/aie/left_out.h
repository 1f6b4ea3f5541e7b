// The rest of the aie:: API, declared only so that using it gives an error that says "not supported".
#pragma once

#include "tilewright/unsupported.h"

#define TILEWRIGHT_SPANS "spans; use pointers or a tensor buffer stream"
#define TILEWRIGHT_WINDOWS "sliding windows of tensor streams; use make_unaligned_tensor_buffer_stream"

namespace aie {

// AMD's API has these only for the first AI Engine.
TILEWRIGHT_NO_FUNCTION(sin, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_FUNCTION(cos, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_FUNCTION(sincos, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_FUNCTION(sincos_complex, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_FUNCTION(sliding_mul_sym, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_FUNCTION(sliding_mul_antisym, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_FUNCTION(sliding_mul_sym_uct, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_FUNCTION(sliding_mul_antisym_uct, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_FUNCTION(sliding_mac_sym, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_FUNCTION(sliding_mac_antisym, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_FUNCTION(sliding_mac_sym_uct, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_FUNCTION(sliding_mac_antisym_uct, TILEWRIGHT_FIRST_GENERATION)
TILEWRIGHT_NO_TEMPLATE(sliding_mul_sym_ops, TILEWRIGHT_FIRST_GENERATION, auto, auto, auto, auto, auto,
                       class...)
TILEWRIGHT_NO_TEMPLATE(sliding_mul_sym_x_ops, TILEWRIGHT_FIRST_GENERATION, auto, auto, auto, auto, class...)
TILEWRIGHT_NO_TEMPLATE(sliding_mul_sym_y_ops, TILEWRIGHT_FIRST_GENERATION, auto, auto, auto, auto, class...)
TILEWRIGHT_NO_TEMPLATE(sliding_mul_sym_xy_ops, TILEWRIGHT_FIRST_GENERATION, auto, auto, auto, auto, class...)
TILEWRIGHT_NO_TEMPLATE(sliding_mul_sym_uct_ops, TILEWRIGHT_FIRST_GENERATION, auto, auto, auto, auto, class...)
TILEWRIGHT_NO_TEMPLATE(cfr, TILEWRIGHT_FIRST_GENERATION, class)

TILEWRIGHT_NO_FUNCTION(interleave_butterfly,
                       "this undocumented shuffle; use interleave_zip or interleave_unzip")
TILEWRIGHT_NO_FUNCTION(interleave_butterfly_half,
                       "this undocumented shuffle; use interleave_zip or interleave_unzip")
TILEWRIGHT_NO_FUNCTION(interleave_crossover,
                       "this undocumented shuffle; use interleave_zip or interleave_unzip")
TILEWRIGHT_NO_FUNCTION(interleave_custom, "this undocumented shuffle; use interleave_zip or interleave_unzip")
TILEWRIGHT_NO_FUNCTION(interleave_custom_static,
                       "this undocumented shuffle; use interleave_zip or interleave_unzip")

TILEWRIGHT_NO_TEMPLATE(partial_sliding_mul, "partial sums for the cascade; use sliding_mul", auto, auto, auto,
                       auto, auto, class...)
TILEWRIGHT_NO_TEMPLATE(fft_dit, "the deprecated FFT class; use fft_dit_r2_stage and its kin", auto, auto,
                       class...)
TILEWRIGHT_NO_TEMPLATE(vector_ref, "naming this type; use auto", class, auto...)
TILEWRIGHT_NO_TEMPLATE(tensor_descriptor, "naming this type; use auto", auto, class, auto...)
TILEWRIGHT_NO_TYPE(accum_ownership, "an mmul that borrows its accumulator; copy it in and out")
TILEWRIGHT_NO_TEMPLATE(int_accum, "this deprecated name; use aie::accum", auto...)
TILEWRIGHT_NO_TEMPLATE(cint_accum, "this deprecated name; use aie::accum", auto...)
TILEWRIGHT_NO_TEMPLATE(fp_accum, "this deprecated name; use aie::accum", auto...)
TILEWRIGHT_NO_TEMPLATE(cfp_accum, "this deprecated name; use aie::accum", auto...)

TILEWRIGHT_NO_TYPE(sliding_window_dim_1d, TILEWRIGHT_WINDOWS)
TILEWRIGHT_NO_TYPE(sliding_window_dim_2d, TILEWRIGHT_WINDOWS)
TILEWRIGHT_NO_TYPE(sliding_window_dim_3d, TILEWRIGHT_WINDOWS)

TILEWRIGHT_NO_TEMPLATE(extents, TILEWRIGHT_SPANS, auto...)
TILEWRIGHT_NO_TEMPLATE(mdspan, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(span_1d, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(span_2d, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(span_3d, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(span_4d, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(span, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_mdspan, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_span_1d, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_span_2d, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_span_3d, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_span_4d, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_span, TILEWRIGHT_SPANS, class, auto...)
TILEWRIGHT_NO_TEMPLATE(tiled_mdspan, TILEWRIGHT_SPANS, class, class, auto...)
TILEWRIGHT_NO_TEMPLATE(tiled_span_1d, TILEWRIGHT_SPANS, class, class, auto...)
TILEWRIGHT_NO_TEMPLATE(tiled_span_2d, TILEWRIGHT_SPANS, class, class, auto...)
TILEWRIGHT_NO_TEMPLATE(tiled_span_3d, TILEWRIGHT_SPANS, class, class, auto...)
TILEWRIGHT_NO_TEMPLATE(tiled_span_4d, TILEWRIGHT_SPANS, class, class, auto...)
TILEWRIGHT_NO_TEMPLATE(tiled_span, TILEWRIGHT_SPANS, class, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_tiled_mdspan, TILEWRIGHT_SPANS, class, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_tiled_span_1d, TILEWRIGHT_SPANS, class, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_tiled_span_2d, TILEWRIGHT_SPANS, class, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_tiled_span_3d, TILEWRIGHT_SPANS, class, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_tiled_span_4d, TILEWRIGHT_SPANS, class, class, auto...)
TILEWRIGHT_NO_TEMPLATE(restrict_tiled_span, TILEWRIGHT_SPANS, class, class, auto...)

}  // namespace aie
