// Force-included before every kernel: what the device compilers supply without an #include. It holds the
// whole API, so that no macro in a kernel's text can disturb it.
//
// The compiler driver passes -I for this folder's parent, -DTILEWRIGHT_AIE_ARCH=20 (AIE2) or 21 (AIE2P), and
// the response files flags.txt and, on x86-64, flags-x86_64.txt. The headers assume that:
// - a kernel's translation units are linked as IR, and each instance is its own copy of the shared object;
// - host and device addresses of tile memory agree modulo 64;
// - with -DTILEWRIGHT_CHECKS, the process exports the functions marked TILEWRIGHT_FAULT.
// Writable statics in namespace tilewright are the core's control registers, not the kernel's own state.
#pragma once

#if TILEWRIGHT_AIE_ARCH == 20
#define __AIE_ARCH__ 20
#define __AIEARCH__ 20
#define __AIE2__ 1
#define AIE_API_ML_VERSION 200
#elif TILEWRIGHT_AIE_ARCH == 21
#define __AIE_ARCH__ 21
#define __AIEARCH__ 21
#define __AIE2P__ 1
#define AIE_API_ML_VERSION 210
#else
#error "define TILEWRIGHT_AIE_ARCH as 20 (AIE2) or 21 (AIE2P)"
#endif
#define __AIENGINE__ 2

// The host's C library declares more than standard C does, under names that kernels use for their own things.
#define gamma tilewright_host_gamma
#define index tilewright_host_index
#define j0 tilewright_host_j0
#define j1 tilewright_host_j1
#define jn tilewright_host_jn
#define random tilewright_host_random
#define select tilewright_host_select
#define y0 tilewright_host_y0
#define y1 tilewright_host_y1
#define yn tilewright_host_yn
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#undef gamma
#undef index
#undef j0
#undef j1
#undef jn
#undef random
#undef select
#undef y0
#undef y1
#undef yn

#include <algorithm>
#include <cassert>
#include <cstring>

#include "tilewright/aie/api.h"
#include "tilewright/bfloat16.h"
#include "tilewright/native/cascade.h"
#include "tilewright/native/compare.h"
#include "tilewright/native/lanewise.h"
#include "tilewright/native/multiply.h"
#include "tilewright/native/operators.h"
#include "tilewright/native/pointers.h"
#include "tilewright/native/short_vectors.h"
#include "tilewright/native/shuffle.h"
#include "tilewright/native/table_loads.h"
#include "tilewright/unsupported.h"

// Last, because it redefines words that the system headers use.
#include "tilewright/keywords.h"
