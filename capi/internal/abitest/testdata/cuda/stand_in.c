/* A stand-in for libcuda.so.1, with two devices, after the documentation of the driver's interface.
 *
 * The host cannot touch its device memory: the addresses are mapped without access, and the bytes lie
 * elsewhere. Each copy runs as late as the documentation allows, so a missing wait gives wrong data.
 * STAND_IN_FAILS names a function that is to fail, and STAND_IN_VERSION gives the version to claim. */
#define _GNU_SOURCE
#include "driver.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define DECLARE(name, parameters) CUresult name parameters;
DRIVER_FUNCTIONS(DECLARE)

enum { DEVICES = 2, MOST_NESTED = 16, GAP = 1 << 16, MAX_PITCH = INT32_MAX };

struct copy {
    struct copy *next;
    char *to, *from;
    size_t to_pitch, from_pitch, width, height;
};

struct CUstream_st {
    CUcontext context;
    unsigned long long context_id;
    struct copy *first, *last;
};

struct CUctx_st {
    unsigned long long id; /* 0 unless it is active */
    struct CUstream_st default_stream;
};

struct allocation {
    struct allocation *next;
    enum kind { DEVICE, POOLED, IMPORTED, MANAGED, PINNED } kind;
    char *address, *bytes;
    size_t size;
    int file;
    CUcontext context;
    unsigned long long id;
    unsigned synchronous;
    bool placed;
};

struct exported {
    pid_t process;
    int file;
    ino_t inode;
};

struct stand_in_counts stand_in_counts;

/* If set, the address of the next device allocation, which the program has mapped without access. */
char *stand_in_place;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool initialized;
static unsigned long long last_id;
static struct CUctx_st contexts[DEVICES];
static struct allocation *allocations;
static __thread CUcontext nested[MOST_NESTED];
static __thread int nesting;

static void unlock(int *unused) { (void)unused, pthread_mutex_unlock(&mutex); }

static bool is_to_fail(const char *function) {
    static const char *name;
    if (!name) name = getenv("STAND_IN_FAILS") ? getenv("STAND_IN_FAILS") : "";
    return strcmp(name, function) == 0;
}

#define REQUIRE(condition, error) \
    if (!(condition)) return CUDA_ERROR_##error

#define ENTER                                                                        \
    __attribute__((cleanup(unlock))) int held = pthread_mutex_lock(&mutex);          \
    REQUIRE(initialized, NOT_INITIALIZED);                                           \
    REQUIRE(!is_to_fail(__func__), ILLEGAL_ADDRESS)

#define ENTER_CONTEXT                                             \
    ENTER;                                                        \
    CUcontext current = nesting ? nested[nesting - 1] : NULL;     \
    REQUIRE(current, INVALID_CONTEXT);                            \
    REQUIRE(current->id, CONTEXT_IS_DESTROYED)

CUresult cuInit(unsigned flags) {
    REQUIRE(flags == 0, INVALID_VALUE);
    initialized = true;
    return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
    *version = getenv("STAND_IN_VERSION") ? atoi(getenv("STAND_IN_VERSION")) : 12000;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
#define NAME(code) [code] = #code
    static const char *const names[] = {NAME(CUDA_ERROR_INVALID_VALUE),   NAME(CUDA_ERROR_OUT_OF_MEMORY),   NAME(CUDA_ERROR_NOT_INITIALIZED),
                                        NAME(CUDA_ERROR_INVALID_DEVICE),  NAME(CUDA_ERROR_INVALID_CONTEXT), NAME(CUDA_ERROR_INVALID_HANDLE),
                                        NAME(CUDA_ERROR_ILLEGAL_ADDRESS), NAME(CUDA_ERROR_CONTEXT_IS_DESTROYED)};
    *name = (size_t)error < sizeof names / sizeof *names ? names[error] : NULL;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* Streams. */

static void run(CUstream stream) {
    if (stream->first && stream != &stream->context->default_stream) stand_in_counts.busy_streams--;
    for (struct copy *c; (c = stream->first); stream->first = c->next, free(c))
        for (size_t row = 0; row < c->height; row++) memcpy(c->to + row * c->to_pitch, c->from + row * c->from_pitch, c->width);
}

/* The copy is from pageable memory if it is to keep the data. */
static void enqueue(CUstream stream, struct copy copy, bool keeps_data) {
    struct copy *queued = malloc(sizeof *queued + (keeps_data ? copy.width : 0));
    *queued = copy;
    if (keeps_data) queued->from = memcpy(queued + 1, copy.from, copy.width);
    if (!stream->first && stream != &stream->context->default_stream && ++stand_in_counts.busy_streams > stand_in_counts.most_busy_streams)
        stand_in_counts.most_busy_streams = stand_in_counts.busy_streams;
    stream->last = *(stream->first ? &stream->last->next : &stream->first) = queued;
}

static CUstream live_stream(CUstream stream, CUcontext current) {
    if (!stream) return &current->default_stream;
    return stream->context_id == stream->context->id ? stream : NULL;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    ENTER_CONTEXT;
    REQUIRE(flags == CU_STREAM_NON_BLOCKING, INVALID_VALUE); /* the only kind here */
    *stream = calloc(1, sizeof **stream);
    (*stream)->context = current, (*stream)->context_id = current->id;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    ENTER_CONTEXT;
    REQUIRE(stream = live_stream(stream, current), INVALID_HANDLE);
    run(stream);
    return CUDA_SUCCESS;
}

/* Memory. */

static struct allocation *find(CUdeviceptr address) {
    struct allocation *a = allocations;
    while (a && address - (uintptr_t)a->address >= a->size) a = a->next;
    return a;
}

/* It takes over the file of an imported allocation. */
static CUresult allocate(CUdeviceptr *address, size_t size, enum kind kind, CUcontext context, int file) {
    REQUIRE(size > 0, INVALID_VALUE);
    if (kind != IMPORTED) file = memfd_create("device", MFD_CLOEXEC);
    REQUIRE(file >= 0 && ftruncate(file, (off_t)size) == 0, OUT_OF_MEMORY);
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    bool placed = kind == DEVICE && stand_in_place;
    char *shown = kind >= MANAGED ? bytes : placed ? stand_in_place : mmap(NULL, size + GAP, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(bytes != MAP_FAILED && shown != MAP_FAILED, OUT_OF_MEMORY);
    if (kind != DEVICE) close(file);
    struct allocation *a = malloc(sizeof *a);
    *a = (struct allocation){allocations, kind, shown, bytes, size, file, context, ++last_id, false, placed};
    if (placed) stand_in_place = NULL;
    allocations = a;
    *address = (uintptr_t)shown;
    return CUDA_SUCCESS;
}

static void release(struct allocation *a) {
    struct allocation **link = &allocations;
    while (*link != a) link = &(*link)->next;
    *link = a->next;
    run(&a->context->default_stream);
    munmap(a->bytes, a->size);
    if (a->kind < MANAGED && !a->placed) munmap(a->address, a->size + GAP);
    if (a->kind == DEVICE) close(a->file);
    stand_in_counts.mappings -= a->kind == IMPORTED;
    free(a);
}

static CUresult release_at(CUdeviceptr address, unsigned kinds) {
    struct allocation *a = find(address);
    REQUIRE(a && (uintptr_t)a->address == address && kinds >> a->kind & 1, INVALID_VALUE);
    release(a);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
    ENTER_CONTEXT;
    return allocate(address, size, DEVICE, current, -1);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags) {
    ENTER_CONTEXT;
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL, INVALID_VALUE);
    return allocate(address, size, MANAGED, current, -1);
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream) {
    ENTER_CONTEXT;
    REQUIRE(live_stream(stream, current), INVALID_HANDLE);
    return allocate(address, size, POOLED, current, -1);
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    ENTER_CONTEXT;
    return release_at(address, 1 << DEVICE | 1 << POOLED | 1 << MANAGED);
}

CUresult cuMemHostAlloc(void **memory, size_t size, unsigned flags) {
    ENTER_CONTEXT;
    CUdeviceptr address = 0;
    CUresult result = flags < 8 ? allocate(&address, size, PINNED, current, -1) : CUDA_ERROR_INVALID_VALUE;
    *memory = (void *)(uintptr_t)address;
    stand_in_counts.pinned_bytes += (long)size;
    return result;
}

CUresult cuMemFreeHost(void *memory) {
    ENTER_CONTEXT;
    return release_at((uintptr_t)memory, 1 << PINNED);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values, CUdeviceptr address) {
    ENTER;
    const struct allocation *a = find(address);
    for (unsigned i = 0; i < count; i++) {
#define ANSWER(attribute, type, value)                  \
    case CU_POINTER_ATTRIBUTE_##attribute:              \
        *(type *)values[i] = a ? (type)(value) : (type)0; \
        break
        switch ((int)attributes[i]) {
            ANSWER(CONTEXT, CUcontext, a->kind == POOLED ? NULL : a->context);
            ANSWER(MEMORY_TYPE, unsigned, a->kind == PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
            ANSWER(SYNC_MEMOPS, unsigned, a->synchronous);
            ANSWER(BUFFER_ID, unsigned long long, a->id);
            ANSWER(IS_MANAGED, bool, a->kind == MANAGED);
            ANSWER(DEVICE_ORDINAL, int, a->context - contexts);
            ANSWER(IS_LEGACY_CUDA_IPC_CAPABLE, bool, a->kind == DEVICE);
            ANSWER(RANGE_START_ADDR, CUdeviceptr, (uintptr_t)a->address);
            ANSWER(RANGE_SIZE, size_t, a->size);
        default: return CUDA_ERROR_INVALID_VALUE;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuPointerSetAttribute(const void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    ENTER_CONTEXT;
    struct allocation *a = find(address);
    REQUIRE(a && a->kind != POOLED && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, INVALID_VALUE);
    a->synchronous = *(const unsigned *)value;
    run(&a->context->default_stream);
    return CUDA_SUCCESS;
}

/* Copies. */

static bool is_on_device(const struct allocation *a) { return a && a->kind != PINNED; }

/* Returns where the bytes of an address lie, or null if so many leave its allocation. */
static char *resolve(const struct allocation *a, CUdeviceptr address, size_t size) {
    if (!a) return (char *)(uintptr_t)address;
    size_t offset = address - (uintptr_t)a->address;
    return size <= a->size - offset ? a->bytes + offset : NULL;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
    ENTER_CONTEXT;
    const struct allocation *target = find(to), *source = find(from);
    struct copy copy = {NULL, resolve(target, to, size), resolve(source, from, size), 0, 0, size, 1};
    REQUIRE(copy.to && copy.from, INVALID_VALUE);
    /* It may return before the data is on the device, unless that comes from pinned memory. */
    bool lags = is_on_device(target) && target->kind != MANAGED && !target->synchronous && (!source || is_on_device(source));
    enqueue(&current->default_stream, copy, lags && !source);
    if (!lags) run(&current->default_stream);
    return CUDA_SUCCESS;
}

static CUresult start(CUstream stream, CUdeviceptr to, size_t to_pitch, CUdeviceptr from, size_t from_pitch, size_t width, size_t height) {
    const struct allocation *target = find(to), *source = find(from);
    struct copy copy = {NULL, resolve(target, to, (height - 1) * to_pitch + width), resolve(source, from, (height - 1) * from_pitch + width),
                        to_pitch, from_pitch, width, height};
    REQUIRE(stream, INVALID_HANDLE);
    REQUIRE(copy.to && copy.from, INVALID_VALUE);
    stand_in_counts.copies++;
    *(is_on_device(target) && is_on_device(source) ? &stand_in_counts.bytes_direct : &stand_in_counts.bytes_staged) += (long)(width * height);
    enqueue(stream, copy, false);
    if (!target || !source) stand_in_counts.pageable_copies++, run(stream);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER_CONTEXT;
    return start(live_stream(stream, current), to, 0, from, 0, size, 1);
}

/* Returns 0 if the memory is not of the type. */
static CUdeviceptr address_of(CUmemorytype type, const void *host, CUdeviceptr device) {
    if (type == CU_MEMORYTYPE_HOST) return is_on_device(find((uintptr_t)host)) ? 0 : (uintptr_t)host;
    return type == CU_MEMORYTYPE_UNIFIED || (type == CU_MEMORYTYPE_DEVICE && is_on_device(find(device))) ? device : 0;
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *c, CUstream stream) {
    ENTER_CONTEXT;
    CUdeviceptr to = address_of(c->dstMemoryType, c->dstHost, c->dstDevice), from = address_of(c->srcMemoryType, c->srcHost, c->srcDevice);
    REQUIRE(to && from && c->Height > 0 && c->srcPitch <= MAX_PITCH && c->dstPitch <= MAX_PITCH, INVALID_VALUE);
    REQUIRE(c->srcPitch >= c->WidthInBytes + c->srcXInBytes && c->dstPitch >= c->WidthInBytes + c->dstXInBytes, INVALID_VALUE);
    return start(live_stream(stream, current), to + c->dstY * c->dstPitch + c->dstXInBytes, c->dstPitch,
                 from + c->srcY * c->srcPitch + c->srcXInBytes, c->srcPitch, c->WidthInBytes, c->Height);
}

/* Memory of other processes. */

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address) {
    ENTER_CONTEXT;
    const struct allocation *a = find(address);
    struct stat file;
    REQUIRE(a && a->kind == DEVICE && (uintptr_t)a->address == address && fstat(a->file, &file) == 0, INVALID_VALUE);
    memset(handle, 0, sizeof *handle);
    memcpy(handle, &(struct exported){getpid(), a->file, file.st_ino}, sizeof(struct exported));
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags) {
    ENTER_CONTEXT;
    struct exported named;
    struct stat status;
    char path[64];
    memcpy(&named, &handle, sizeof named);
    REQUIRE(flags == CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, INVALID_VALUE);
    REQUIRE(named.process != getpid(), INVALID_CONTEXT);
    snprintf(path, sizeof path, "/proc/%d/fd/%d", named.process, named.file);
    REQUIRE(stat(path, &status) == 0 && status.st_ino == named.inode, INVALID_HANDLE);
    stand_in_counts.mappings++, stand_in_counts.mappings_made++;
    return allocate(address, (size_t)status.st_size, IMPORTED, current, open(path, O_RDWR | O_CLOEXEC));
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
    ENTER_CONTEXT;
    return release_at(address, 1 << IMPORTED);
}

/* Devices and contexts. */

CUresult cuDeviceGetCount(int *count) {
    ENTER;
    *count = DEVICES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER;
    REQUIRE(ordinal >= 0 && ordinal < DEVICES, INVALID_DEVICE);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER;
    REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
    CUcontext primary = *context = &contexts[device];
    if (!primary->id) *primary = (struct CUctx_st){++last_id, {.context = primary}};
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
    ENTER;
    REQUIRE(device >= 0 && device < DEVICES, INVALID_DEVICE);
    for (struct allocation *a = allocations, *next; a; a = next)
        if (next = a->next, a->context == &contexts[device]) release(a);
    contexts[device].id = 0;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
    ENTER;
    if (!context && nesting) context = nested[nesting - 1];
    REQUIRE(context, INVALID_CONTEXT);
    REQUIRE(*id = context->id, CONTEXT_IS_DESTROYED);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    ENTER;
    *context = nesting ? nested[nesting - 1] : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    ENTER;
    if (nesting) nesting--;
    if (context) nested[nesting++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
    ENTER;
    REQUIRE(context && nesting < MOST_NESTED, INVALID_VALUE);
    nested[nesting++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
    ENTER;
    REQUIRE(nesting, INVALID_CONTEXT);
    nesting--;
    if (context) *context = nested[nesting];
    return CUDA_SUCCESS;
}
