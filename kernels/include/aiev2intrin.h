// Kernels include this header of Peano's for names that the prelude already gives.
#pragma once

#include "tilewright/prelude.h"

#if TILEWRIGHT_AIE_ARCH != 20
#pragma GCC warning \
    "not supported on this device: aiev2intrin.h is not for AIE2P, and no intrinsic needs a header"
#endif
