// The kernels of these tests are scalar. Like AMD's, this header needs Vitis unless it is told otherwise.
#pragma once

#ifndef __AIE_API_AIE_ADF_HPP__
#include <adf.h>
#endif
