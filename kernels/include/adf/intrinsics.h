// Kernels include this header of Vitis's for intrinsics that need no header, here or with Peano.
#pragma once
