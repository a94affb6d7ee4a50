/* The bandwidth of messages between GPUs, beside that of the copy that bounds it. Two ranks take the devices in turn.
 *
 *     mpicc -O2 -Itest/capi/testdata tools/yardstick/device.c -o device && mpiexec -n 2 ./device [MIB]
 *
 * The copy is the driver's cuMemcpy, which is what cudaMemcpy calls, with the wait for its end. */
#include "../../capi/internal/abitest/testdata/cuda/memory.h"

enum { ROUNDS = 15, REPEATS = 4 };

static int bytes;

static int ascending(const void *a, const void *b) { return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b); }

static double median(double *values) {
    qsort(values, ROUNDS, sizeof *values, ascending);
    return values[ROUNDS / 2];
}

/* Each message is acknowledged, so the time is that until the data has arrived. */
static double time_messages(void *buffer) {
    MPI_Barrier(WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < REPEATS; i++) {
        if (rank == 0) MPI_Send(buffer, bytes, MPI_BYTE, 1, 0, WORLD), MPI_Recv(NULL, 0, MPI_BYTE, 1, 0, WORLD, MPI_STATUS_IGNORE);
        else MPI_Recv(buffer, bytes, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE), MPI_Send(NULL, 0, MPI_BYTE, 0, 0, WORLD);
    }
    return (MPI_Wtime() - start) / REPEATS;
}

static double time_copies(void *to, void *from) {
    double start = MPI_Wtime();
    for (int i = 0; i < REPEATS && rank == 0; i++) copy(to, from, (size_t)bytes);
    return (MPI_Wtime() - start) / REPEATS;
}

static void compare(const char *name, void *message, void *to, void *from) {
    double messages[ROUNDS], copies[ROUNDS];
    time_messages(message), time_copies(to, from);
    for (int round = 0; round < ROUNDS; round++) messages[round] = time_messages(message), copies[round] = time_copies(to, from);
    double ours = bytes / median(messages) / 1e9, bound = bytes / median(copies) / 1e9;
    if (rank == 0) printf("%-18s %8.2f GB/s   copy %8.2f GB/s   %3.0f%%\n", name, ours, bound, 100 * ours / bound);
}

/* Returns rank 1's memory as rank 0 maps it, or else other memory of rank 0's device. */
static void *peer_memory(void *own) {
    CUipcMemHandle handle = {{0}};
    CUdeviceptr mapped;
    if (rank == 1) cuda.cuIpcGetMemHandle(&handle, ADDRESS(own));
    MPI_Bcast(&handle, sizeof handle, MPI_BYTE, 1, WORLD);
    if (rank == 1) return NULL;
    if (cuda.cuIpcOpenMemHandle_v2(&mapped, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) == CUDA_SUCCESS) return (void *)(uintptr_t)mapped;
    puts("the other rank's memory cannot be mapped, so the first copy is within one device");
    return allocate(DEVICE, (size_t)bytes);
}

int main(int argc, char **argv) {
    int mebibytes = argc > 1 ? atoi(argv[1]) : 64;
    begin(MPI_THREAD_SINGLE);
    CHECK(size == 2 && mebibytes > 0 && mebibytes < 2048);
    bytes = mebibytes << 20;
    load_driver(rank);
    void *device = allocate(DEVICE, (size_t)bytes), *spare = allocate(DEVICE, (size_t)bytes), *pinned = allocate(PINNED, (size_t)bytes);
    memset(pinned, 1, (size_t)bytes);
    copy(device, pinned, (size_t)bytes);
    if (rank == 0) printf("%d MiB, medians of %d rounds, on %s\n", mebibytes, ROUNDS, cuda.counts ? "the stand-in, which is no GPU" : "a GPU");
    compare("device to device", device, peer_memory(spare), device);
    compare("device to host", rank == 0 ? device : pinned, pinned, device);
    compare("host to device", rank == 0 ? pinned : device, device, pinned);
    return MPI_Finalize();
}
