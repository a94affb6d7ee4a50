/* Device memory for the test programs. They load the driver as CUDA's runtime does, and run on NVIDIA's as on the stand-in. */
#include "check.h"
#include "driver.h"

#include <dlfcn.h>
#include <stdbool.h>

enum memory { HOST, DEVICE, MANAGED, POOLED, PINNED, MEMORIES };

#define MEMBER(name, parameters) CUresult(*name) parameters;
static struct {
    DRIVER_FUNCTIONS(MEMBER)
    CUdevice device;
    CUcontext context;
    struct stand_in_counts *counts; /* null on a real driver */
} cuda;

#define CUDA(function, ...) CHECK(cuda.function(__VA_ARGS__) == CUDA_SUCCESS)
#define ADDRESS(pointer) ((CUdeviceptr)(uintptr_t)(pointer))

static inline void use_device(void) {
    CUDA(cuDevicePrimaryCtxRetain, &cuda.context, cuda.device);
    CUDA(cuCtxSetCurrent, cuda.context);
}

/* The ranks take the devices in turn. */
static inline void load_driver(int turn) {
    int devices;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    CHECK(driver);
#define BIND(name, parameters) *(void **)&cuda.name = dlsym(driver, #name);
    DRIVER_FUNCTIONS(BIND)
    cuda.counts = dlsym(driver, "stand_in_counts");
    CUDA(cuInit, 0);
    CUDA(cuDeviceGetCount, &devices);
    CUDA(cuDeviceGet, &cuda.device, turn % devices);
    use_device();
}

static inline void *allocate(enum memory memory, size_t bytes) {
    CUdeviceptr address = 0;
    void *host = memory == HOST ? malloc(bytes) : NULL;
    if (memory == PINNED) CUDA(cuMemHostAlloc, &host, bytes, 0);
    if (memory == DEVICE) CUDA(cuMemAlloc_v2, &address, bytes);
    if (memory == MANAGED) CUDA(cuMemAllocManaged, &address, bytes, CU_MEM_ATTACH_GLOBAL);
    if (memory == POOLED) CUDA(cuMemAllocAsync, &address, bytes, NULL);
    return host ? host : (void *)(uintptr_t)address;
}

static inline void release(enum memory memory, void *buffer) {
    if (memory == HOST) free(buffer);
    else if (memory == PINNED) CUDA(cuMemFreeHost, buffer);
    else CUDA(cuMemFree_v2, ADDRESS(buffer));
}

/* As with cudaMemcpy, the copy may still be under way. */
static inline void start_copy(void *to, const void *from, size_t bytes) { CUDA(cuMemcpy, ADDRESS(to), ADDRESS(from), bytes); }

static inline void copy(void *to, const void *from, size_t bytes) {
    start_copy(to, from, bytes);
    CUDA(cuStreamSynchronize, NULL);
}
