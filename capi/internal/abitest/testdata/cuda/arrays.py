"""Device arrays reach mpi4py as CuPy's and Numba's do, through __cuda_array_interface__."""

import array
import ctypes

from mpi4py import MPI

world = MPI.COMM_WORLD
cuda = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
assert cuda.cuInit(0) == cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == cuda.cuCtxSetCurrent(context) == 0
COUNT = 100_000


class DeviceArray:
    """COUNT doubles, of one value at first."""

    def __init__(self, value: float) -> None:
        self.address = ctypes.c_void_p()
        self.size = ctypes.c_size_t(8 * COUNT)
        host = array.array("d", [value]) * COUNT
        assert cuda.cuMemAlloc_v2(ctypes.byref(self.address), self.size) == 0
        assert cuda.cuMemcpy(self.address, ctypes.c_void_p(host.buffer_info()[0]), self.size) == 0
        self.__cuda_array_interface__ = {"shape": (COUNT,), "typestr": "<f8", "data": (self.address.value, False), "version": 3}

    def values(self) -> set[float]:
        host = array.array("d", [0]) * COUNT
        assert cuda.cuMemcpy(ctypes.c_void_p(host.buffer_info()[0]), self.address, self.size) == 0
        return set(host)


other = 1 - world.rank
own, got = DeviceArray(world.rank + 1), DeviceArray(0)
world.Sendrecv(own, other, recvbuf=got, source=other)
assert got.values() == {other + 1}
world.Iallreduce(own, got).Wait()
assert got.values() == {3}
world.Bcast(own, root=1)
assert own.values() == {2}
window = MPI.Win.Create(got, 8, comm=world)
window.Fence()
window.Accumulate(own, other)
window.Fence()
window.Free()
assert got.values() == {5}
print("ok")
