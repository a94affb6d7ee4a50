/* Every call that takes a buffer leaves in device memory what it leaves in host memory, gaps included.
 * Each step runs on the host first, and then with its buffers elsewhere. The argument is a file's name. */
#include "memory.h"

static struct shape {
    MPI_Datatype type;
    int count;
    bool of_ints, of_long_doubles;
} shape;

#define DATA shape.count, shape.type

enum { MIXED = MEMORIES, MOST_BUFFERS = 16, MARGIN = 64 };

static int placement;
static unsigned chance;
static uint64_t digest;
static const char *file_name;
static MPI_Aint block_bytes;

static int buffers;
static struct buffer {
    enum memory memory;
    char *start;
    size_t bytes;
} made[MOST_BUFFERS];

static void note(uint64_t value) { digest = (digest ^ value) * 0x100000001b3 + (digest >> 29); }

static void note_status(const MPI_Status *status) { note((uint64_t)count_of(status, MPI_BYTE)); }

/* Returns filled memory, which lasts until the end of the step. */
static char *bytes(size_t wanted) {
    struct buffer *b = &made[buffers++];
    unsigned seed = (unsigned)(rank * 1009 + buffers * 101);
    CHECK(buffers <= MOST_BUFFERS);
    b->memory = placement == MIXED ? (unsigned)rand_r(&chance) % MEMORIES : (unsigned)placement;
    b->bytes = (wanted + 2 * MARGIN + 15) / 16 * 16;
    b->start = allocate(b->memory, b->bytes);
    void *values = calloc(1, b->bytes);
    for (size_t i = 0; i < b->bytes / (shape.of_long_doubles ? sizeof(long double) : sizeof(int)); i++)
        if (shape.of_long_doubles) ((long double *)values)[i] = (seed + i) / 4.0L;
        else ((int *)values)[i] = (int)((seed + i * 7) % 100003);
    copy(b->start, values, b->bytes);
    free(values);
    return b->start + MARGIN;
}

static char *blocks(int n) { return bytes((size_t)(n * block_bytes)); }

/* Reads what the step has left, and frees it. */
static void collect(void) {
    for (struct buffer *b = made; b < made + buffers; b++) {
        uint64_t *words = malloc(b->bytes);
        copy(words, b->start, b->bytes);
        for (size_t i = 0; i < b->bytes / sizeof *words; i++) note(words[i]);
        free(words);
        release(b->memory, b->start);
    }
    buffers = 0;
}

static void sends(void) {
    int (*const modes[])(const void *, int, MPI_Datatype, int, int, MPI_Comm) = {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend};
    int room = (int)block_bytes + MPI_BSEND_OVERHEAD + 4096;
    void *attached = allocate(placement == DEVICE ? DEVICE : HOST, (size_t)room);
    MPI_Buffer_attach(attached, room);
    for (int i = 0; i < 4; i++) {
        MPI_Request request;
        MPI_Status status;
        MPI_Irecv(blocks(1), DATA, left, i, WORLD, &request);
        MPI_Barrier(WORLD);
        modes[i](blocks(1), DATA, right, i, WORLD);
        MPI_Wait(&request, &status);
        note_status(&status);
    }
    MPI_Buffer_detach(&attached, &room);
    release(placement == DEVICE ? DEVICE : HOST, attached);
}

static void receives(void) {
    MPI_Request requests[4];
    MPI_Message message;
    MPI_Status status;
    for (int i = 0; i < 3; i++) MPI_Isend(blocks(1), DATA, right, i, WORLD, &requests[i]);
    MPI_Isend(blocks(1), DATA, rank, 3, WORLD, &requests[3]);
    MPI_Probe(left, 2, WORLD, &status);
    MPI_Recv(blocks(2), 2 * shape.count, shape.type, left, 2, WORLD, &status);
    note_status(&status);
    MPI_Mprobe(left, 1, WORLD, &message, &status);
    MPI_Mrecv(blocks(1), DATA, &message, &status);
    CHECK(class_of(MPI_Recv(blocks(1), shape.count / 2, shape.type, left, 0, MPI_COMM_WORLD, &status)) == MPI_ERR_TRUNCATE);
    MPI_Recv(blocks(1), DATA, rank, 3, WORLD, &status);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void exchanges(void) {
    MPI_Request request;
    char *out = blocks(1), *in = blocks(1);
    MPI_Sendrecv(out, DATA, right, 0, in, DATA, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(blocks(1), DATA, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Isendrecv(in, DATA, right, 0, blocks(1), DATA, left, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void persistent_and_partitioned(void) {
    MPI_Request requests[4];
    char *out = blocks(1), *in = blocks(1), *parts_out = blocks(4), *parts_in = blocks(4);
    MPI_Send_init(out, DATA, right, 0, WORLD, &requests[0]);
    MPI_Recv_init(in, DATA, left, 0, WORLD, &requests[1]);
    MPI_Psend_init(parts_out, 4, DATA, right, 0, WORLD, MPI_INFO_NULL, &requests[2]);
    MPI_Precv_init(parts_in, 2, 2 * shape.count, shape.type, left, 0, WORLD, MPI_INFO_NULL, &requests[3]);
    for (int round = 0; round < 2; round++) {
        MPI_Startall(4, requests);
        for (int i = 3; i >= 0; i--) MPI_Pready(i, requests[2]);
        MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
        copy(out, in, (size_t)block_bytes), copy(parts_out, parts_in, 4 * (size_t)block_bytes);
    }
    for (int i = 0; i < 4; i++) MPI_Request_free(&requests[i]);
}

/* Runs a collective in one of its three forms, with new buffers called out and in. A persistent one runs twice, on other data. */
#define COLLECTIVE(Name, name, ...)                                                   \
    do {                                                                              \
        MPI_Request request;                                                          \
        char *out = blocks(RANKS + 1), *in = blocks(RANKS + 1);                       \
        if (form % 3 == 0) CHECK(MPI_##Name(__VA_ARGS__) == MPI_SUCCESS);             \
        if (form % 3 == 1) CHECK(MPI_I##name(__VA_ARGS__, &request) == MPI_SUCCESS && MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS); \
        if (form++ % 3 == 2) {                                                        \
            CHECK(MPI_##Name##_init(__VA_ARGS__, MPI_INFO_NULL, &request) == MPI_SUCCESS); \
            run_twice(request, out, in);                                              \
        }                                                                             \
        collect();                                                                    \
    } while (0)

static int first_form;

static void run_twice(MPI_Request request, char *out, char *in) {
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
        if (round == 0) copy(out, in + block_bytes, (size_t)block_bytes);
    }
    MPI_Request_free(&request);
}

static void collectives(void) {
    int form = first_form, counts[RANKS], same[RANKS], places[RANKS], offsets[RANKS];
    MPI_Datatype types[RANKS];
    MPI_Comm line;
    for (int i = 0; i < RANKS; i++) {
        counts[i] = i == 2 ? 0 : shape.count, same[i] = shape.count, types[i] = shape.type;
        places[i] = (RANKS - i) * shape.count, offsets[i] = (RANKS - i) * (int)block_bytes;
    }
    COLLECTIVE(Bcast, bcast, in, DATA, 1, WORLD);
    COLLECTIVE(Gather, gather, out, DATA, in, DATA, 2, WORLD);
    COLLECTIVE(Gatherv, gatherv, out, counts[rank], shape.type, in, counts, places, shape.type, 3, WORLD);
    COLLECTIVE(Scatter, scatter, out, DATA, rank == 0 ? MPI_IN_PLACE : in, DATA, 0, WORLD);
    COLLECTIVE(Scatterv, scatterv, out, counts, places, shape.type, in, counts[rank], shape.type, 1, WORLD);
    COLLECTIVE(Allgather, allgather, out, DATA, in, DATA, WORLD);
    COLLECTIVE(Allgatherv, allgatherv, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, shape.type, WORLD);
    COLLECTIVE(Alltoall, alltoall, out, DATA, in, DATA, WORLD);
    COLLECTIVE(Alltoall, alltoall, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, DATA, WORLD);
    COLLECTIVE(Alltoallv, alltoallv, out, same, places, shape.type, in, same, places, shape.type, WORLD);
    COLLECTIVE(Alltoallw, alltoallw, out, same, offsets, types, in, same, offsets, types, WORLD);
    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){false}, false, &line);
    COLLECTIVE(Neighbor_allgather, neighbor_allgather, out, DATA, in, DATA, line);
    COLLECTIVE(Neighbor_alltoallv, neighbor_alltoallv, out, same, places, shape.type, in, same, places, shape.type, line);
    MPI_Comm_free(&line);
}

/* It does not commute, and would crash on device memory. */
static void keep_first(void *in, void *inout, int *count, MPI_Datatype *type) {
    int room, position = 0;
    volatile char touched = *(char *)in + *(char *)inout;
    MPI_Pack_size(*count, *type, WORLD, &room);
    char *packed = malloc((size_t)room);
    MPI_Pack(in, *count, *type, packed, room, &position, WORLD);
    position = 0;
    MPI_Unpack(packed, room, &position, inout, *count, *type, WORLD);
    free(packed), (void)touched;
}

static void reductions(void) {
    int form = first_form, counts[RANKS] = {shape.count, 0, 2 * shape.count, shape.count};
    MPI_Op op = MPI_SUM;
    if (shape.type != MPI_INT && shape.type != MPI_LONG_DOUBLE) MPI_Op_create(keep_first, false, &op);
    COLLECTIVE(Reduce, reduce, out, rank == 1 ? in : NULL, DATA, op, 1, WORLD);
    COLLECTIVE(Reduce, reduce, rank == 2 ? MPI_IN_PLACE : out, in, DATA, op, 2, WORLD);
    COLLECTIVE(Allreduce, allreduce, out, in, DATA, op, WORLD);
    COLLECTIVE(Allreduce, allreduce, MPI_IN_PLACE, in, DATA, op, WORLD);
    COLLECTIVE(Scan, scan, out, in, DATA, op, WORLD);
    COLLECTIVE(Exscan, exscan, out, in, DATA, op, WORLD);
    COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, out, in, DATA, op, WORLD);
    COLLECTIVE(Reduce_scatter, reduce_scatter, out, in, counts, shape.type, op, WORLD);
    char *operand = blocks(1), *result = blocks(1);
    CHECK(MPI_Reduce_local(operand, result, DATA, op) == MPI_SUCCESS);
    FAILS(MPI_ERR_BUFFER, MPI_Reduce_local(result, result, DATA, op));
    FAILS(MPI_ERR_COUNT, MPI_Allreduce(operand, result, -1, shape.type, op, WORLD));
    if (op != MPI_SUM) MPI_Op_free(&op);
}

static void packing(void) {
    int room = 2 * (int)block_bytes, position = 0, taken = 0;
    MPI_Aint external = 0, external_taken = 0;
    char *packed = bytes((size_t)room), *portable = bytes((size_t)room);
    for (int i = 0; i < 2; i++) {
        CHECK(MPI_Pack(blocks(1), DATA, packed, room, &position, WORLD) == MPI_SUCCESS);
        CHECK(MPI_Unpack(packed, room, &taken, blocks(1), DATA, WORLD) == MPI_SUCCESS);
        CHECK(MPI_Pack_external("external32", blocks(1), DATA, portable, room, &external) == MPI_SUCCESS);
        CHECK(MPI_Unpack_external("external32", portable, room, &external_taken, blocks(1), DATA) == MPI_SUCCESS);
    }
    CHECK(position == taken && external == external_taken);
    FAILS(MPI_ERR_TRUNCATE, MPI_Pack(blocks(1), DATA, packed, position + 1, &position, WORLD));
    note((uint64_t)position), note((uint64_t)external);
}

/* The window has three blocks from the displacement at. */
static void access_window(MPI_Win window, MPI_Aint at) {
    MPI_Request request;
    MPI_Win_fence(0, window);
    MPI_Put(blocks(1), DATA, right, at, DATA, window);
    MPI_Get(blocks(1), DATA, right, at + block_bytes, DATA, window);
    MPI_Win_fence(0, window);
    if (shape.of_ints || shape.of_long_doubles) {
        MPI_Accumulate(blocks(1), DATA, right, at, DATA, MPI_SUM, window);
        char *operand = blocks(1), *old = blocks(1);
        MPI_Get_accumulate(operand, DATA, old, DATA, right, at + 2 * block_bytes, DATA, MPI_MAX, window);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, window);
    MPI_Rget(blocks(1), DATA, right, at, DATA, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (shape.of_ints) {
        int *words = (int *)bytes(4 * sizeof(int));
        MPI_Fetch_and_op(words, words + 1, MPI_INT, right, at, MPI_REPLACE, window);
        MPI_Win_flush(right, window);
        MPI_Compare_and_swap(words + 2, words, words + 3, MPI_INT, right, at, window);
    }
    MPI_Win_unlock(right, window);
    MPI_Barrier(WORLD);
}

static void created_windows(void) {
    MPI_Win window;
    MPI_Win_create(blocks(3), 3 * block_bytes, 1, MPI_INFO_NULL, WORLD, &window);
    access_window(window, 0);
    MPI_Win_free(&window);
    MPI_Win_create(blocks(1), block_bytes, 1, MPI_INFO_NULL, MPI_COMM_SELF, &window);
    MPI_Win_lock_all(0, window);
    MPI_Put(blocks(1), DATA, 0, 0, DATA, window);
    MPI_Win_flush(0, window);
    if (shape.of_ints) MPI_Fetch_and_op(&(int){5}, bytes(sizeof(int)), MPI_INT, 0, 0, MPI_SUM, window), MPI_Win_flush(0, window);
    if (shape.of_ints) MPI_Fetch_and_op(&(int){5}, &(int){0}, MPI_INT, 0, 0, MPI_SUM, window), MPI_Win_flush(0, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

static void dynamic_windows(void) {
    MPI_Win window;
    MPI_Aint own, theirs;
    char *memory = blocks(3);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
    MPI_Win_attach(window, memory, 3 * block_bytes);
    MPI_Get_address(memory, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, left, 0, &theirs, 1, MPI_AINT, right, 0, WORLD, MPI_STATUS_IGNORE);
    access_window(window, theirs);
    MPI_Win_detach(window, memory);
    MPI_Win_free(&window);
}

static void allocated_windows(void) {
    MPI_Win window;
    char *memory;
    MPI_Win_allocate(3 * block_bytes, 1, MPI_INFO_NULL, WORLD, &memory, &window);
    copy(memory, blocks(3), 3 * (size_t)block_bytes);
    access_window(window, 0);
    copy(blocks(3), memory, 3 * (size_t)block_bytes);
    MPI_Win_free(&window);
}

static void files(void) {
    for (int portable = 0; portable < 2; portable++) {
        MPI_File file;
        MPI_Request request;
        MPI_Status status;
        MPI_Offset own = rank * 2 * block_bytes, end;
        CHECK(MPI_File_open(WORLD, file_name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file) == MPI_SUCCESS);
        MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
        MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, portable ? "external32" : "native", MPI_INFO_NULL);
        MPI_File_write_at(file, own, blocks(1), DATA, &status);
        MPI_File_iwrite_at_all(file, own + block_bytes, blocks(1), DATA, &request);
        MPI_Wait(&request, &status);
        MPI_File_sync(file), MPI_Barrier(WORLD), MPI_File_sync(file);
        MPI_File_read_at_all(file, right * 2 * block_bytes, blocks(1), DATA, &status);
        MPI_File_iread_at(file, own + block_bytes, blocks(1), DATA, &request);
        MPI_Wait(&request, &status);
        MPI_File_get_size(file, &end);
        MPI_File_read_at(file, (RANKS * 2 - 1) * block_bytes, blocks(2), 2 * shape.count, shape.type, &status); /* which meets the end */
        note_status(&status), note((uint64_t)end);
        MPI_File_close(&file);
        MPI_Barrier(WORLD);
    }
}

static void mixed_addresses(void) {
    static int head[2], tail[2];
    int own[2];
    MPI_Datatype types[2];
    for (int i = 0; i < 2; i++) {
        MPI_Aint addresses[4];
        head[i] = rank + i, tail[i] = 7 * rank + i, own[i] = 9 * rank + i;
        MPI_Get_address(&head[i], &addresses[0]), MPI_Get_address(blocks(1), &addresses[1]);
        MPI_Get_address(&own[i], &addresses[2]), MPI_Get_address(&tail[i], &addresses[3]);
        MPI_Type_create_struct(4, (int[]){1, shape.count, 1, 1}, addresses, (MPI_Datatype[]){MPI_INT, shape.type, MPI_INT, MPI_INT}, &types[i]);
        MPI_Type_commit(&types[i]);
    }
    MPI_Sendrecv(MPI_BOTTOM, 1, types[0], right, 0, MPI_BOTTOM, 1, types[1], left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(MPI_BOTTOM, 1, types[0], 3, WORLD);
    for (int i = 0; i < 2; i++) note((uint64_t)(head[i] + 100 * tail[i] + 10000 * own[i])), MPI_Type_free(&types[i]);
}

enum { SHAPES = 9 };
static struct shape shapes[SHAPES];

static void make_shapes(void) {
    MPI_Datatype columns, backwards, scattered, records, face;
    MPI_Type_vector(3, 2, 5, MPI_INT, &columns);
    MPI_Type_create_hindexed_block(4, 1, (MPI_Aint[]){24, 16, 8, 0}, MPI_INT, &backwards);
    MPI_Type_indexed(4, (int[]){1, 3, 2, 1}, (int[]){0, 9, 3, 7}, MPI_INT, &scattered);
    MPI_Type_create_struct(3, (int[]){1, 1, 3}, (MPI_Aint[]){0, 8, 16}, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE, MPI_CHAR}, &records);
    MPI_Type_create_subarray(3, (int[]){6, 7, 8}, (int[]){4, 5, 2}, (int[]){0, 0, 0}, MPI_ORDER_C, MPI_INT, &face);
    struct shape all[SHAPES] = {{MPI_INT, 2, true, false},     {MPI_INT, 6000, true, false}, {MPI_INT, 150001, true, false},
                                {columns, 1500, true, false},  {backwards, 6, true, false},  {scattered, 40, true, false},
                                {records, 2500, false, false}, {face, 3, true, false},       {MPI_LONG_DOUBLE, 2100, false, true}};
    for (int i = 0; i < SHAPES; i++) shapes[i] = all[i], MPI_Type_commit(&shapes[i].type);
}

static uint64_t outcome(void (*step)(void), int where) {
    placement = where, digest = 0;
    step();
    collect();
    return digest;
}

static void compare(void (*step)(void), const char *name) {
    for (int i = 0; i < SHAPES; i++) {
        MPI_Aint lower, extent;
        shape = shapes[i], first_form = i;
        if ((step == collectives || step == reductions) && shape.count > 10000) shape.count /= 8; /* they have many blocks */
        MPI_Type_get_extent(shape.type, &lower, &extent);
        block_bytes = shape.count * extent;
        uint64_t expected = outcome(step, HOST);
        for (int *where = (int[]){DEVICE, MIXED, HOST}; *where != HOST; where++) {
            if (outcome(step, *where) == expected) continue;
            fprintf(stderr, "rank %d: %s differs for shape %d in placement %d\n", rank, name, i, *where);
            exit(1);
        }
    }
    if (rank == 0) puts(name);
}

#define COMPARE(step) compare(step, #step)

int main(int argc, char **argv) {
    CUcontext current;
    CHECK(argc == 2);
    file_name = argv[1];
    begin(MPI_THREAD_SINGLE);
    return_errors();
    CHECK(dlopen("libutil.so.1", RTLD_NOW));
    for (int i = 0, sum; i < 100; i++) MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, WORLD); /* all is warm when the driver comes */
    load_driver(rank);
    chance = (unsigned)rank;
    make_shapes();
    COMPARE(sends), COMPARE(receives), COMPARE(exchanges), COMPARE(persistent_and_partitioned), COMPARE(mixed_addresses);
    COMPARE(collectives), COMPARE(reductions), COMPARE(packing);
    COMPARE(created_windows), COMPARE(dynamic_windows), COMPARE(allocated_windows), COMPARE(files);
    CUDA(cuCtxGetCurrent, &current);
    CHECK(current == cuda.context && (!cuda.counts || (cuda.counts->pageable_copies == 0 && cuda.counts->busy_streams == 0)));
    CUDA(cuDevicePrimaryCtxReset_v2, cuda.device);
    return MPI_Finalize();
}
