// The whole of the aie:: API.
#pragma once

#include "tilewright/aie/access/iterator.h"
#include "tilewright/aie/access/lookup.h"
#include "tilewright/aie/access/memory.h"
#include "tilewright/aie/access/streams.h"
#include "tilewright/aie/complex/fft.h"
#include "tilewright/aie/complex/functions.h"
#include "tilewright/aie/left_out.h"
#include "tilewright/aie/loops.h"
#include "tilewright/aie/mmul.h"
#include "tilewright/aie/modes.h"
#include "tilewright/aie/reduce.h"
#include "tilewright/aie/reshape.h"
#include "tilewright/aie/sliding.h"
#include "tilewright/aie/traits.h"
