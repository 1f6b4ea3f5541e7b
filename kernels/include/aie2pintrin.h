// Kernels include this header of Peano's for names that the prelude already gives.
#pragma once

#include "tilewright/prelude.h"

#if TILEWRIGHT_AIE_ARCH != 21
#pragma GCC warning \
    "not supported on this device: aie2pintrin.h is not for AIE2, and no intrinsic needs a header"
#endif
