/* As much of the CUDA driver's interface as the library uses. No header of CUDA is needed to build it. */
#ifndef NAVETTE_CUDA_H
#define NAVETTE_CUDA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CUDA_OLDEST_VERSION = 12000,

    CUDA_MEMORY_HOST = 1,
    CUDA_MEMORY_DEVICE = 2,
    CUDA_MEMORY_UNIFIED = 4,

    CUDA_POINTER_CONTEXT = 1,
    CUDA_POINTER_MEMORY_TYPE = 2,
    CUDA_POINTER_SYNC_MEMOPS = 6,
    CUDA_POINTER_BUFFER_ID = 7,
    CUDA_POINTER_IS_MANAGED = 8,
    CUDA_POINTER_DEVICE_ORDINAL = 9,
    CUDA_POINTER_IS_IPC_CAPABLE = 10,
    CUDA_POINTER_RANGE_START = 11,
    CUDA_POINTER_RANGE_SIZE = 12,

    CUDA_STREAM_NON_BLOCKING = 1,
    CUDA_HOST_ALLOC_PORTABLE = 1,
    CUDA_IPC_ENABLE_PEER_ACCESS = 1
};

/* Contexts, streams and addresses are all uintptr_t here, and every function returns 0 or an error. */
typedef int cuda_get_attributes(unsigned count, const int *attributes, void *const *values, uintptr_t address);

struct cuda_ipc_handle {
    char bytes[64];
};

struct cuda_copy_2d {
    struct cuda_copy_side {
        size_t x, y;
        int memory_type;
        uintptr_t host, device, array;
        size_t pitch;
    } from, to;
    size_t width, height;
};

/* The rest is cuda.c. A goroutine may change threads, so each call makes its context current, and restores the program's. */

struct cuda_allocation {
    uintptr_t base, context;
    size_t size;
    uint64_t id, context_id;
    unsigned shareable;
};

/* function is null after a success. */
struct cuda_outcome {
    const char *function, *error;
    uintptr_t value;
};

#pragma GCC visibility push(hidden)
/* Returns the name of a function that the driver lacks, or null. */
const char *cuda_bind(void *driver);
/* The value is whether the address is device or managed memory. */
struct cuda_outcome cuda_find(uintptr_t address, struct cuda_allocation *found);
struct cuda_outcome cuda_new_stream(uintptr_t context);
struct cuda_outcome cuda_allocate_pinned(uintptr_t context, size_t size);
struct cuda_outcome cuda_enqueue(uintptr_t context, uintptr_t stream, uintptr_t to, uintptr_t from, size_t size);
struct cuda_outcome cuda_enqueue_2d(uintptr_t context, uintptr_t stream, struct cuda_copy_2d copy);
struct cuda_outcome cuda_wait(uintptr_t context, uintptr_t stream);
struct cuda_outcome cuda_export(uintptr_t context, uintptr_t base, struct cuda_ipc_handle *handle);
struct cuda_outcome cuda_import(uintptr_t context, struct cuda_ipc_handle handle);
struct cuda_outcome cuda_unmap(uintptr_t context, uintptr_t base);
#pragma GCC visibility pop

#endif
