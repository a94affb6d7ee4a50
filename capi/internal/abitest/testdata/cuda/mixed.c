/* A datatype of addresses in three arrays leaves in them what it would if all were on the host, whichever
 * are on the device and however they lie. It needs the stand-in. The argument is a file's name. */
#include "memory.h"

#include <sys/mman.h>

enum { ARRAYS = 3, BYTES = 512 << 10, INTS = BYTES / sizeof(int), COUNT = 3, USED = 64 };

static const char *file_name;
static int *arrays[ARRAYS], plain[ARRAYS * INTS];
static MPI_Aint addresses[ARRAYS];
static MPI_Datatype record, whole; /* an int of each array, and all of them */

static void exchange(void) {
    MPI_Sendrecv(MPI_BOTTOM, 1, whole, right, 0, plain, ARRAYS * INTS, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(plain, ARRAYS * INTS, MPI_INT, right, 0, MPI_BOTTOM, 1, whole, left, 0, WORLD, MPI_STATUS_IGNORE);
}

static void broadcast(void) { MPI_Bcast(MPI_BOTTOM, COUNT, record, 1, WORLD); }
static void gather(void) { MPI_Gather(plain, ARRAYS, MPI_INT, MPI_BOTTOM, 1, record, 2, WORLD); }
static void scatter(void) { MPI_Scatter(MPI_BOTTOM, COUNT, record, plain, ARRAYS * COUNT, MPI_INT, 3, WORLD); }
static void allgather(void) { MPI_Allgather(MPI_IN_PLACE, 0, record, MPI_BOTTOM, 1, record, WORLD); }
static void alltoall(void) { MPI_Alltoall(MPI_IN_PLACE, 0, record, MPI_BOTTOM, COUNT, record, WORLD); }

/* No block starts at MPI_BOTTOM itself. */
static void displaced(void) {
    int counts[RANKS] = {2, 2, 2, 2}, places[RANKS] = {9, 7, 4, 1}, offsets[RANKS] = {36, 28, 16, 4};
    MPI_Allgatherv(MPI_IN_PLACE, 0, record, MPI_BOTTOM, counts, places, record, WORLD);
    MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, MPI_BOTTOM, counts, offsets, (MPI_Datatype[]){record, record, record, record}, WORLD);
}

static void keep_first(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)type;
    for (int i = 0; i < ARRAYS; i++) memcpy((void *)((MPI_Aint)inout + addresses[i]), (void *)((MPI_Aint)in + addresses[i]), (size_t)*count * sizeof(int));
}

static void reduce(void) {
    MPI_Op op;
    MPI_Op_create(keep_first, false, &op);
    MPI_Reduce_scatter_block(MPI_IN_PLACE, MPI_BOTTOM, COUNT, record, op, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, MPI_BOTTOM, RANKS * COUNT, record, op, WORLD);
    MPI_Op_free(&op);
}

static void partitions(void) {
    MPI_Request request;
    if (rank % 2) MPI_Precv_init(MPI_BOTTOM, 2, 2 * COUNT, record, left, 0, WORLD, MPI_INFO_NULL, &request);
    else MPI_Psend_init(MPI_BOTTOM, 4, COUNT, record, right, 0, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    for (int i = 3; i >= 0 && rank % 2 == 0; i--) MPI_Pready(i, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void window(void) {
    MPI_Win win;
    MPI_Aint theirs[ARRAYS];
    MPI_Datatype target;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    for (int i = 0; i < ARRAYS; i++) MPI_Win_attach(win, arrays[i], BYTES);
    MPI_Sendrecv(addresses, ARRAYS, MPI_AINT, left, 0, theirs, ARRAYS, MPI_AINT, right, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_create_hindexed_block(ARRAYS, 1, theirs, MPI_INT, &target), MPI_Type_commit(&target);
    MPI_Win_fence(0, win);
    MPI_Put(MPI_BOTTOM, 1, record, right, 4, 1, target, win);
    MPI_Accumulate(MPI_BOTTOM, 1, record, right, 8, 1, target, MPI_SUM, win);
    MPI_Get(plain, ARRAYS, MPI_INT, right, 12, 1, target, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win), MPI_Type_free(&target);
}

static void file(void) {
    MPI_File f;
    CHECK(MPI_File_open(WORLD, file_name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &f) == MPI_SUCCESS);
    MPI_File_set_errhandler(f, MPI_ERRORS_ARE_FATAL);
    MPI_File_write_at_all(f, rank * 100, MPI_BOTTOM, COUNT, record, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(f, rank * 100 + 4, MPI_BOTTOM, COUNT - 1, record, MPI_STATUS_IGNORE);
    MPI_File_close(&f);
}

static void (*const steps[])(void) = {exchange, broadcast, gather, scatter, allgather, alltoall, displaced, reduce, partitions, window, file};
enum { STEPS = sizeof steps / sizeof *steps };

static uint64_t outcome(void (*step)(void)) {
    static int values[INTS];
    int used = step == exchange ? INTS : USED;
    uint64_t digest = 0;
    for (int i = 0; i < ARRAYS; i++) {
        for (int j = 0; j < used; j++) values[j] = (j * ARRAYS + i) * RANKS + rank;
        copy(arrays[i], values, (size_t)used * sizeof(int));
    }
    for (int j = 0; j < USED; j++) plain[j] = -j * RANKS - rank;
    step();
    for (int i = 0; i < ARRAYS; i++) {
        copy(values, arrays[i], (size_t)used * sizeof(int));
        for (int j = 0; j < used; j++) digest = digest * 1000003 + (uint64_t)(values[j] + 7 * plain[j]);
    }
    return digest;
}

/* Bit i of on_device is for array i. */
static void run_steps(char *region, const size_t offsets[], int on_device, uint64_t outcomes[]) {
    char **place = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "stand_in_place");
    MPI_Datatype ints;
    for (int i = 0; i < ARRAYS; i++) {
        arrays[i] = (int *)(region + offsets[i]);
        CHECK(mprotect(arrays[i], BYTES, on_device >> i & 1 ? PROT_NONE : PROT_READ | PROT_WRITE) == 0);
        if (on_device >> i & 1) CHECK((*place = (char *)arrays[i], allocate(DEVICE, BYTES) == arrays[i]));
        MPI_Get_address(arrays[i], &addresses[i]);
    }
    MPI_Type_create_hindexed_block(ARRAYS, 1, addresses, MPI_INT, &ints);
    MPI_Type_create_resized(ints, 0, sizeof(int), &record), MPI_Type_commit(&record);
    MPI_Type_create_hindexed_block(ARRAYS, INTS, addresses, MPI_INT, &whole), MPI_Type_commit(&whole);
    for (int i = 0; i < STEPS; i++) outcomes[i] = outcome(steps[i]);
    MPI_Type_free(&ints), MPI_Type_free(&record), MPI_Type_free(&whole);
    for (int i = 0; i < ARRAYS; i++)
        if (on_device >> i & 1) release(DEVICE, arrays[i]);
}

int main(int argc, char **argv) {
    const size_t far = (size_t)1 << 32;
    const struct {
        uintptr_t wish;
        size_t offsets[ARRAYS];
    } layouts[] = {{0, {0, BYTES, 2 * BYTES}},          /* adjoining */
                   {0, {0, 2 * BYTES, 4 * BYTES}},      /* evenly spaced */
                   {0, {5 * BYTES, 2 * BYTES, 0}},      /* in no pattern */
                   {1 << 30, {0, 2 * BYTES, 5 * BYTES}}, /* at low addresses */
                   {0, {0, far, 2 * far}}};
    CHECK(argc == 2);
    file_name = argv[1];
    begin(MPI_THREAD_SINGLE);
    load_driver(rank);
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        uint64_t expected[STEPS], got[STEPS];
        size_t length = layouts[i].offsets[0] + layouts[i].offsets[ARRAYS - 1] + BYTES;
        char *region = mmap((void *)layouts[i].wish, length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        CHECK(region != MAP_FAILED);
        run_steps(region, layouts[i].offsets, 0, expected);
        for (const int *on_device = (int[]){1, 2, 4, 5, 0}; *on_device; on_device++) {
            run_steps(region, layouts[i].offsets, *on_device, got);
            for (int step = 0; step < STEPS; step++)
                if (got[step] != expected[step]) return fprintf(stderr, "rank %d: step %d differs in layout %zu, devices %d\n", rank, step, i, *on_device), 1;
        }
        munmap(region, length);
    }
    if (rank == 0) puts("ok");
    return MPI_Finalize();
}
