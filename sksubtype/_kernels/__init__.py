"""Compiled loops: arrays in, arrays and status codes out."""

from numba import njit

#: An entry point, called from Python. Its cache holds everything that it calls.
kernel = njit(nogil=True, cache=True, error_model="numpy")

_INNER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
#: Called only from other kernels. It allocates nothing, so it can skip reference counting,
#: whose atomic updates would make threads wait for each other.
inner = njit(_nrt=False, **_INNER)
#: As `inner`, for bodies so short that a call would cost more than they do.
inlined = njit(_nrt=False, forceinline=True, **_INNER)
