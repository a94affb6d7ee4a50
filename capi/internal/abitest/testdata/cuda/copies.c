/* Counts the copies and bytes of messages from rank 0 to rank 1, both on one device.
 * The argument says whether long ones are to go "direct" or "staged". */
#include "memory.h"

#include <pthread.h>

enum { MIB = 1 << 20, CHUNK = MIB / 2, LONG = 8 * MIB };

static bool direct;
static MPI_T_pvar_session session;

static long variable(const char *name, int class) {
    int index, count;
    unsigned long long value;
    MPI_T_pvar_handle handle;
    CHECK(MPI_T_pvar_get_index(name, class, &index) == MPI_SUCCESS);
    static MPI_T_pvar_handle handles[256];
    if (!handles[index]) CHECK(MPI_T_pvar_handle_alloc(session, index, NULL, &handles[index], &count) == MPI_SUCCESS);
    handle = handles[index];
    CHECK(MPI_T_pvar_read(session, handle, &value) == MPI_SUCCESS);
    return (long)value;
}

/* Returns the library's counts since the last call, which the stand-in must confirm. */
static struct stand_in_counts counted(void) {
    static struct stand_in_counts last;
    struct stand_in_counts before = last;
    last.copies = variable("device_copies", MPI_T_PVAR_CLASS_COUNTER);
    last.bytes_staged = variable("device_bytes_staged", MPI_T_PVAR_CLASS_AGGREGATE);
    last.bytes_direct = variable("device_bytes_direct", MPI_T_PVAR_CLASS_AGGREGATE);
    if (cuda.counts) {
        CHECK(cuda.counts->copies == last.copies && cuda.counts->pageable_copies == 0);
        CHECK(cuda.counts->bytes_staged == last.bytes_staged && cuda.counts->bytes_direct == last.bytes_direct);
    }
    return (struct stand_in_counts){.copies = last.copies - before.copies, .bytes_staged = last.bytes_staged - before.bytes_staged,
                                    .bytes_direct = last.bytes_direct - before.bytes_direct};
}

static void expect(long copies, long staged, long direct_bytes) {
    struct stand_in_counts c = counted();
    if (c.copies != copies || c.bytes_staged != staged || c.bytes_direct != direct_bytes)
        fprintf(stderr, "rank %d: %ld copies, %ld bytes staged and %ld direct\n", rank, c.copies, c.bytes_staged, c.bytes_direct);
    CHECK(c.copies == copies && c.bytes_staged == staged && c.bytes_direct == direct_bytes);
}

static void move(void *buffer, int count, MPI_Datatype type) {
    MPI_Request request;
    if (rank == 1) MPI_Irecv(buffer, count, type, 0, 0, WORLD, &request);
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_Send(buffer, count, type, 1, 0, WORLD);
    else MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The buffer is filled as by cudaMemcpy, with no wait after it. */
static void send_bytes(char *buffer, int bytes) {
    static int serial;
    char *values = malloc((size_t)bytes), *got = malloc((size_t)bytes);
    serial++;
    for (int i = 0; i < bytes; i++) values[i] = (char)(i % 251 + serial), got[i] = 0;
    start_copy(buffer, rank == 0 ? values : got, (size_t)bytes);
    move(buffer, bytes, MPI_BYTE);
    copy(got, buffer, (size_t)bytes);
    CHECK(memcmp(got, values, (size_t)bytes) == 0);
    free(values), free(got);
}

static void send_from(enum memory memory, int bytes) {
    char *buffer = allocate(memory, (size_t)bytes);
    send_bytes(buffer, bytes);
    release(memory, buffer);
}

static void expect_staged(int bytes) { expect((bytes + CHUNK - 1) / CHUNK, bytes, 0); }

static void expect_long(int bytes) {
    if (direct) expect(rank == 0, 0, rank == 0 ? bytes : 0);
    else expect_staged(bytes);
}

static void host_memory_is_not_copied(void) {
    send_from(HOST, 8), send_from(HOST, MIB), send_from(PINNED, 8), send_from(PINNED, MIB);
    expect(0, 0, 0);
}

static void short_messages_are_copied_once(void) {
    for (int i = 0; i < 50; i++) send_from(DEVICE, 8), expect_staged(8);
}

static void long_messages_are_copied_once(void) {
    char *buffer = allocate(DEVICE, LONG + 100);
    for (int offset = 0; offset < 100; offset += 33) send_bytes(buffer + offset, LONG), expect_long(LONG);
    CHECK(!cuda.counts || cuda.counts->mappings_made == (direct && rank == 0));
    release(DEVICE, buffer);
}

static void staging_is_pipelined_in_little_memory(void) {
    if (cuda.counts) cuda.counts->most_busy_streams = 0;
    send_from(MANAGED, LONG), expect_staged(LONG);
    CHECK(!cuda.counts || (cuda.counts->most_busy_streams == 4 && cuda.counts->pinned_bytes <= MIB + 5 * CHUNK));
    send_from(rank == 0 ? HOST : DEVICE, LONG), expect_staged(rank == 0 ? 0 : LONG);
    send_from(rank == 0 ? DEVICE : HOST, LONG), expect_staged(rank == 0 ? LONG : 0);
}

static void freed_memory_is_unmapped(void) {
    for (int i = 0; i < 5; i++) send_from(DEVICE, MIB), expect_long(MIB);
    CHECK(!cuda.counts || cuda.counts->mappings == (direct && rank == 0));
}

static void a_column_is_one_copy(void) {
    enum { ROWS = 10000 };
    MPI_Datatype column;
    double *matrix = allocate(DEVICE, ROWS * 20 * sizeof(double));
    MPI_Type_vector(ROWS, 1, 20, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    move(matrix + 3, 1, column);
    expect(1, ROWS * sizeof(double), 0);
    MPI_Type_free(&column);
    release(DEVICE, matrix);
}

static void a_message_to_oneself_stays_on_the_device(void) {
    char *buffer = allocate(DEVICE, 2 * LONG);
    MPI_Request request;
    MPI_Irecv(buffer + LONG, LONG, MPI_BYTE, rank, 0, WORLD, &request);
    MPI_Send(buffer, LONG, MPI_BYTE, rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect(1, 0, LONG);
    release(DEVICE, buffer);
}

static void a_reduction_is_copied_out_and_back(void) {
    int *buffer = allocate(DEVICE, MIB);
    MPI_Allreduce(MPI_IN_PLACE, buffer, MIB / sizeof(int), MPI_INT, MPI_MAX, WORLD);
    expect(2 * MIB / CHUNK, 2 * MIB, 0);
    release(DEVICE, buffer);
}

static void the_device_may_be_reset(void) {
    CUDA(cuDevicePrimaryCtxReset_v2, cuda.device);
    use_device();
    send_from(DEVICE, MIB), expect_long(MIB);
    send_from(MANAGED, MIB), expect_staged(MIB);
}

/* It has no context of its own. */
static void *exchange(void *buffer) {
    for (int i = 0; i < 20; i++) MPI_Sendrecv_replace(buffer, CHUNK + 1, MPI_BYTE, 1 - rank, 1, 1 - rank, 1, WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

static void threads_need_no_context(void) {
    char *buffer = allocate(DEVICE, CHUNK + 1), last = (char)rank;
    pthread_t thread;
    copy(buffer + CHUNK, &last, 1);
    pthread_create(&thread, NULL, exchange, buffer);
    for (int i = 0; i < 10; i++) send_from(DEVICE, MIB);
    pthread_join(thread, NULL);
    copy(&last, buffer + CHUNK, 1);
    CHECK(last == rank);
    release(DEVICE, buffer);
}

int main(int argc, char **argv) {
    int provided;
    direct = argc == 2 && strcmp(argv[1], "direct") == 0;
    load_driver(0);
    begin(MPI_THREAD_MULTIPLE);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    MPI_T_pvar_session_create(&session);
    counted();
    RUN(host_memory_is_not_copied), RUN(short_messages_are_copied_once), RUN(long_messages_are_copied_once);
    RUN(staging_is_pipelined_in_little_memory), RUN(freed_memory_is_unmapped), RUN(a_column_is_one_copy);
    RUN(a_message_to_oneself_stays_on_the_device), RUN(a_reduction_is_copied_out_and_back), RUN(the_device_may_be_reset);
    RUN(threads_need_no_context);
    return MPI_Finalize();
}
