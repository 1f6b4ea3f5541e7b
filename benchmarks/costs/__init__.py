"""Vendors' kernels, which come both as C++ and as machine code: the judge of counted cycles."""
