/* The part of CUDA's driver interface that the stand-in has. With -include cuda.h it is checked against NVIDIA's. */
#include <stddef.h>

#ifndef CUDA_VERSION
typedef int CUresult, CUdevice, CUpointer_attribute, CUmemorytype;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct {
    char reserved[64];
} CUipcMemHandle;
typedef struct {
    size_t srcXInBytes, srcY;
    CUmemorytype srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    void *srcArray;
    size_t srcPitch, dstXInBytes, dstY;
    CUmemorytype dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    void *dstArray;
    size_t dstPitch, WidthInBytes, Height;
} CUDA_MEMCPY2D;
#define CONSTANT(name, value) enum { name = value };
#else
#define CONSTANT(name, value) _Static_assert(name == value, #name);
#endif

CONSTANT(CUDA_SUCCESS, 0)
CONSTANT(CUDA_ERROR_INVALID_VALUE, 1)
CONSTANT(CUDA_ERROR_OUT_OF_MEMORY, 2)
CONSTANT(CUDA_ERROR_NOT_INITIALIZED, 3)
CONSTANT(CUDA_ERROR_INVALID_DEVICE, 101)
CONSTANT(CUDA_ERROR_INVALID_CONTEXT, 201)
CONSTANT(CUDA_ERROR_INVALID_HANDLE, 400)
CONSTANT(CUDA_ERROR_ILLEGAL_ADDRESS, 700)
CONSTANT(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)
CONSTANT(CU_MEMORYTYPE_HOST, 1)
CONSTANT(CU_MEMORYTYPE_DEVICE, 2)
CONSTANT(CU_MEMORYTYPE_UNIFIED, 4)
CONSTANT(CU_POINTER_ATTRIBUTE_CONTEXT, 1)
CONSTANT(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)
CONSTANT(CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, 6)
CONSTANT(CU_POINTER_ATTRIBUTE_BUFFER_ID, 7)
CONSTANT(CU_POINTER_ATTRIBUTE_IS_MANAGED, 8)
CONSTANT(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)
CONSTANT(CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE, 10)
CONSTANT(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)
CONSTANT(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)
CONSTANT(CU_MEM_ATTACH_GLOBAL, 1)
CONSTANT(CU_STREAM_NON_BLOCKING, 1)
CONSTANT(CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, 1)

#define DRIVER_FUNCTIONS(X)                                                                      \
    X(cuInit, (unsigned))                                                                        \
    X(cuDriverGetVersion, (int *))                                                               \
    X(cuGetErrorName, (CUresult, const char **))                                                 \
    X(cuDeviceGetCount, (int *))                                                                 \
    X(cuDeviceGet, (CUdevice *, int))                                                            \
    X(cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice))                                         \
    X(cuDevicePrimaryCtxReset_v2, (CUdevice))                                                    \
    X(cuCtxSetCurrent, (CUcontext))                                                              \
    X(cuCtxGetCurrent, (CUcontext *))                                                            \
    X(cuCtxPushCurrent_v2, (CUcontext))                                                          \
    X(cuCtxPopCurrent_v2, (CUcontext *))                                                         \
    X(cuCtxGetId, (CUcontext, unsigned long long *))                                             \
    X(cuMemAlloc_v2, (CUdeviceptr *, size_t))                                                    \
    X(cuMemAllocManaged, (CUdeviceptr *, size_t, unsigned))                                      \
    X(cuMemAllocAsync, (CUdeviceptr *, size_t, CUstream))                                        \
    X(cuMemFree_v2, (CUdeviceptr))                                                               \
    X(cuMemHostAlloc, (void **, size_t, unsigned))                                               \
    X(cuMemFreeHost, (void *))                                                                   \
    X(cuPointerGetAttributes, (unsigned, CUpointer_attribute *, void **, CUdeviceptr))           \
    X(cuPointerSetAttribute, (const void *, CUpointer_attribute, CUdeviceptr))                   \
    X(cuStreamCreate, (CUstream *, unsigned))                                                    \
    X(cuStreamSynchronize, (CUstream))                                                           \
    X(cuMemcpy, (CUdeviceptr, CUdeviceptr, size_t))                                              \
    X(cuMemcpyAsync, (CUdeviceptr, CUdeviceptr, size_t, CUstream))                               \
    X(cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *, CUstream))                                     \
    X(cuIpcGetMemHandle, (CUipcMemHandle *, CUdeviceptr))                                        \
    X(cuIpcOpenMemHandle_v2, (CUdeviceptr *, CUipcMemHandle, unsigned))                          \
    X(cuIpcCloseMemHandle, (CUdeviceptr))

/* What the stand-in alone tells, under the name stand_in_counts. Copies are the asynchronous ones. */
struct stand_in_counts {
    long copies, pageable_copies, bytes_staged, bytes_direct;
    long busy_streams, most_busy_streams, pinned_bytes, mappings, mappings_made;
};
