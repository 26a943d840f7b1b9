"""The libraries whose arrays st5 takes, behind one face. Each test runs with all that are here."""

import ctypes
import functools
import os
import weakref

import numpy as np
import pytest


class Foreign:
    """An array that has DLPack and nothing else. It says that it lies on `device`."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device = array, device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream, **options):
        assert stream == (1 if self.device[0] == 2 else None)
        return self.array.__dlpack__(**options)

    def __getitem__(self, index):
        part = Foreign(self.array[index], self.device)
        part.whole = self
        return part


class Host:
    def put(self, array):
        return Foreign(array.copy())

    def get(self, array):
        return array.array


class StandIn:
    """CUDA's driver as the library's own tests play it. Copies wait in the stream until awaited."""

    def __init__(self):
        if "libcuda" not in os.environ.get("LD_PRELOAD", ""):
            pytest.skip("the stand-in for CUDA is not loaded")
        self.cuda, context = ctypes.CDLL(None), ctypes.c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", ctypes.addressof(context), 0)
        self.call("cuCtxPushCurrent_v2", context.value)

    def call(self, name, *arguments):
        assert getattr(self.cuda, name)(*map(ctypes.c_uint64, arguments)) == 0

    def put(self, array):
        address = ctypes.c_uint64()
        self.call("cuMemAlloc_v2", ctypes.addressof(address), array.nbytes + 1)
        memory = (ctypes.c_char * array.nbytes).from_address(address.value)
        result = Foreign(np.ndarray(array.shape, array.dtype, memory), (2, 0))
        result.source = array.copy()
        self.call("cuMemcpyAsync", address.value, result.source.ctypes.data, array.nbytes, 0)
        weakref.finalize(result, self.free, address.value, result.source)
        return result

    def free(self, address, _):
        self.call("cuStreamSynchronize", 0)
        self.call("cuMemFree_v2", address)

    def get(self, array):
        result = np.empty_like(array.array)
        self.call("cuMemcpyAsync", result.ctypes.data, array.array.ctypes.data, result.nbytes, 0)
        self.call("cuStreamSynchronize", 0)
        return result


class Torch:
    def __init__(self, device):
        self.torch, self.device = pytest.importorskip("torch"), device
        if device == "cuda" and not self.torch.cuda.is_available():
            pytest.skip("PyTorch has no GPU")

    def put(self, array):
        return self.torch.tensor(array, device=self.device)

    def get(self, array):
        return array.cpu().numpy()


class CuPy:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        if not self.cupy.is_available():
            pytest.skip("CuPy has no GPU")

    def put(self, array):
        return self.cupy.asarray(array)

    def get(self, array):
        return array.get()


class Jax:
    def __init__(self):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        self.jax = pytest.importorskip("jax")
        if self.jax.default_backend() != "gpu":
            pytest.skip("JAX has no GPU")

    def put(self, array):
        return self.jax.numpy.array(array)

    def get(self, array):
        return np.asarray(array)


LIBRARIES = {
    "host": Host,
    "stand-in": StandIn,
    "torch-cpu": functools.partial(Torch, "cpu"),
    "torch-cuda": functools.partial(Torch, "cuda"),
    "cupy": CuPy,
    "jax": Jax,
}


@functools.cache
def library(name):
    return LIBRARIES[name]()
