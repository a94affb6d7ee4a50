/* Mistakes with windows, files and threads, on two ranks. Tests know the numbers of these lines. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static int rank, value, result;

static void window(void) {
    int *memory;
    MPI_Win win;
    MPI_Win_allocate(2 * sizeof *memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&value, 1, MPI_INT, 0, 1, 1, MPI_INT, win);
    value++;
    MPI_Win_fence(rank == 1 ? MPI_MODE_NOSUCCEED : 0, win);
    if (rank == 1) return;
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    MPI_Fetch_and_op(&value, &result, MPI_INT, 1, 0, MPI_SUM, win);
    MPI_Get(&memory[0], 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    MPI_Win_flush(1, win);
    MPI_Get(&result, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
}

static void file(const char *name) {
    MPI_File f;
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &f);
    if (rank == 0) MPI_File_write_at(f, 0, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) MPI_File_read_at(f, 0, &result, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at_all_begin(f, 8 + 4 * rank, &value, 1, MPI_INT);
    MPI_File_sync(f);
    MPI_File_write_at_all_end(f, &value, MPI_STATUS_IGNORE);
}

/* Rank 1 keeps rank 0 in each call for a while. */
static void *barriers(void *count) {
    for (int i = 0; i < *(int *)count; i++) {
        usleep(10000 * rank);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return NULL;
}

static void *finalize(void *unused) {
    MPI_Finalize();
    return unused;
}

static MPI_Request started = MPI_REQUEST_NULL;

static void *start(void *unused) {
    if (started == MPI_REQUEST_NULL) MPI_Ibarrier(MPI_COMM_WORLD, &started);
    return unused;
}

/* As an operator, it holds one thread in a collective while another starts one. */
static void start_meanwhile(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    pthread_t thread;
    pthread_create(&thread, NULL, start, NULL);
    pthread_join(thread, NULL);
}

static void overlap(void) {
    MPI_Op op;
    MPI_Op_create(start_meanwhile, 1, &op);
    MPI_Reduce(&value, &result, 1, MPI_INT, op, 0, MPI_COMM_WORLD);
    start(NULL);
    MPI_Wait(&started, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    const char *mistake = argv[1];
    int level = MPI_THREAD_SERIALIZED, count = 20;
    pthread_t thread;
    if (strcmp(mistake, "funneled") == 0) level = MPI_THREAD_FUNNELED;
    if (strcmp(mistake, "multiple") == 0 || strcmp(mistake, "start") == 0) level = MPI_THREAD_MULTIPLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    value = rank;
    if (strcmp(mistake, "window") == 0) {
        window();
    } else if (strcmp(mistake, "file") == 0) {
        file(argv[2]);
    } else if (strcmp(mistake, "start") == 0) {
        overlap();
    } else if (strcmp(mistake, "finalize") == 0) {
        pthread_create(&thread, NULL, finalize, NULL);
        return pthread_join(thread, NULL);
    } else {
        pthread_create(&thread, NULL, barriers, &count);
        if (level == MPI_THREAD_MULTIPLE) barriers(&count);
        pthread_join(thread, NULL);
    }
    return MPI_Finalize();
}
