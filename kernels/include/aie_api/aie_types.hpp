// Kernels include this for a part of the API that aie_api/aie.hpp already gives.
#pragma once

#include "aie_api/aie.hpp"
