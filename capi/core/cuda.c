//go:build linux

/* The calls of the CUDA driver. */
#include "cuda.h"

#include <dlfcn.h>
#include <pthread.h>

#define FUNCTIONS(X)                                                             \
    X(cuGetErrorName, (int, const char **))                                      \
    X(cuDeviceGet, (int *, int))                                                 \
    X(cuDevicePrimaryCtxRetain, (uintptr_t *, int))                              \
    X(cuCtxGetId, (uintptr_t, uint64_t *))                                       \
    X(cuCtxPushCurrent_v2, (uintptr_t))                                          \
    X(cuCtxPopCurrent_v2, (uintptr_t *))                                         \
    X(cuPointerGetAttributes, (unsigned, const int *, void *const *, uintptr_t)) \
    X(cuPointerSetAttribute, (const void *, int, uintptr_t))                     \
    X(cuStreamCreate, (uintptr_t *, unsigned))                                   \
    X(cuStreamSynchronize, (uintptr_t))                                          \
    X(cuMemHostAlloc, (uintptr_t *, size_t, unsigned))                           \
    X(cuMemcpyAsync, (uintptr_t, uintptr_t, size_t, uintptr_t))                  \
    X(cuMemcpy2DAsync_v2, (const struct cuda_copy_2d *, uintptr_t))              \
    X(cuIpcGetMemHandle, (struct cuda_ipc_handle *, uintptr_t))                  \
    X(cuIpcOpenMemHandle_v2, (uintptr_t *, struct cuda_ipc_handle, unsigned))    \
    X(cuIpcCloseMemHandle, (uintptr_t))

#define DECLARE(name, parameters) static int(*name) parameters;
FUNCTIONS(DECLARE)

const char *cuda_bind(void *driver) {
#define BIND(name, parameters) \
    if (!(name = dlsym(driver, #name))) return #name;
    FUNCTIONS(BIND)
    return NULL;
}

static bool succeeds(struct cuda_outcome *outcome, const char *function, int code) {
    if (code == 0) return true;
    outcome->function = function;
    if (cuGetErrorName(code, &outcome->error) != 0) outcome->error = "an unknown error";
    return false;
}

#define SUCCEEDS(function, ...) succeeds(&outcome, #function, function(__VA_ARGS__))

/* The body of a function that makes one call in a context. */
#define IN_CONTEXT(...)                           \
    struct cuda_outcome outcome = {0};            \
    if (SUCCEEDS(cuCtxPushCurrent_v2, context)) { \
        SUCCEEDS(__VA_ARGS__);                    \
        SUCCEEDS(cuCtxPopCurrent_v2, &context);   \
    }                                             \
    return outcome

/* A copy of the program's that has returned, such as cudaMemcpy from pageable memory, may still be
 * under way on its stream. This waits for those, and has later ones end before they return. */
static struct cuda_outcome synchronize_copies(uintptr_t context, uintptr_t address) {
    IN_CONTEXT(cuPointerSetAttribute, &(unsigned){1}, CUDA_POINTER_SYNC_MEMOPS, address);
}

/* Memory from a pool or from cuMemMap belongs to a device, and to no context. */
static struct cuda_outcome primary_context(int ordinal) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int latest_ordinal;
    static uintptr_t latest;
    struct cuda_outcome outcome = {0};
    int device;
    uint64_t id;
    pthread_mutex_lock(&mutex);
    if (latest && latest_ordinal == ordinal && cuCtxGetId(latest, &id) == 0) /* which fails after a reset */
        outcome.value = latest;
    else if (SUCCEEDS(cuDeviceGet, &device, ordinal) && SUCCEEDS(cuDevicePrimaryCtxRetain, &outcome.value, device))
        latest_ordinal = ordinal, latest = outcome.value;
    pthread_mutex_unlock(&mutex);
    return outcome;
}

struct cuda_outcome cuda_find(uintptr_t address, struct cuda_allocation *found) {
    static const int attributes[] = {CUDA_POINTER_MEMORY_TYPE, CUDA_POINTER_IS_MANAGED,  CUDA_POINTER_SYNC_MEMOPS,
                                     CUDA_POINTER_DEVICE_ORDINAL, CUDA_POINTER_CONTEXT,  CUDA_POINTER_RANGE_START,
                                     CUDA_POINTER_RANGE_SIZE,  CUDA_POINTER_BUFFER_ID,   CUDA_POINTER_IS_IPC_CAPABLE};
    unsigned type = 0, managed = 0, synchronous = 0;
    int ordinal = 0;
    struct cuda_outcome outcome = {0};
    *found = (struct cuda_allocation){0};
    void *values[] = {&type, &managed, &synchronous, &ordinal, &found->context, &found->base, &found->size, &found->id, &found->shareable};
    if (!SUCCEEDS(cuPointerGetAttributes, sizeof attributes / sizeof *attributes, attributes, values, address)) return outcome;
    if (type != CUDA_MEMORY_DEVICE && !managed) return outcome;
    if (!found->context) {
        outcome = primary_context(ordinal);
        found->context = outcome.value;
    } else if (!synchronous) {
        synchronize_copies(found->context, address); /* which not every kind of memory allows */
    }
    outcome.value = !outcome.function && SUCCEEDS(cuCtxGetId, found->context, &found->context_id);
    return outcome;
}

/* It does not wait for the program's kernels on the default stream. */
struct cuda_outcome cuda_new_stream(uintptr_t context) { IN_CONTEXT(cuStreamCreate, &outcome.value, CUDA_STREAM_NON_BLOCKING); }

struct cuda_outcome cuda_allocate_pinned(uintptr_t context, size_t size) { IN_CONTEXT(cuMemHostAlloc, &outcome.value, size, CUDA_HOST_ALLOC_PORTABLE); }

struct cuda_outcome cuda_enqueue(uintptr_t context, uintptr_t stream, uintptr_t to, uintptr_t from, size_t size) {
    IN_CONTEXT(cuMemcpyAsync, to, from, size, stream);
}

struct cuda_outcome cuda_enqueue_2d(uintptr_t context, uintptr_t stream, struct cuda_copy_2d copy) { IN_CONTEXT(cuMemcpy2DAsync_v2, &copy, stream); }

struct cuda_outcome cuda_wait(uintptr_t context, uintptr_t stream) { IN_CONTEXT(cuStreamSynchronize, stream); }

struct cuda_outcome cuda_export(uintptr_t context, uintptr_t base, struct cuda_ipc_handle *handle) { IN_CONTEXT(cuIpcGetMemHandle, handle, base); }

struct cuda_outcome cuda_import(uintptr_t context, struct cuda_ipc_handle handle) {
    IN_CONTEXT(cuIpcOpenMemHandle_v2, &outcome.value, handle, CUDA_IPC_ENABLE_PEER_ACCESS);
}

struct cuda_outcome cuda_unmap(uintptr_t context, uintptr_t base) { IN_CONTEXT(cuIpcCloseMemHandle, base); }
