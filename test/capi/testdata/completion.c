/* Requests and their buffers, on two ranks. The argument "right" makes no mistake, "left" waits
   for no request, and "changed" changes buffers too early. */
#include <assert.h>
#include <mpi.h>
#include <string.h>

enum { SMALL = 1, LARGE = 1 << 16 };

static int rank, other, left, changed, data[LARGE], result[LARGE];
static MPI_Request request;

static void end(void) {
    if (!left) MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void end_and_change(void) {
    data[0] += changed;
    end();
    data[0] += !left;
}

static void flush_and_change(MPI_Win win) {
    data[0] += changed;
    MPI_Win_flush(other, win);
    data[0]++;
}

static void accesses(MPI_Win win, int n) {
    MPI_Win_lock_all(0, win);
    MPI_Rput(data, n, MPI_INT, other, 0, n, MPI_INT, win, &request);
    end_and_change();
    MPI_Win_flush(other, win);
    MPI_Raccumulate(data, n, MPI_INT, other, 0, n, MPI_INT, MPI_SUM, win, &request);
    end_and_change();
    MPI_Rget_accumulate(data, n, MPI_INT, result, n, MPI_INT, other, 0, n, MPI_INT, MPI_SUM, win, &request);
    end_and_change();
    MPI_Win_flush(other, win);
    MPI_Rget(result, n, MPI_INT, other, 0, n, MPI_INT, win, &request);
    end();
    MPI_Win_flush(other, win);
    MPI_Fetch_and_op(data, result, MPI_INT, other, 0, MPI_SUM, win);
    flush_and_change(win);
    MPI_Compare_and_swap(&data[1], data, result, MPI_INT, other, 0, win);
    flush_and_change(win);
    MPI_Compare_and_swap(&data[1], data, data, MPI_INT, other, 0, win);
    MPI_Win_flush(other, win);

    MPI_Rput(data, n, MPI_INT, other, 0, n, MPI_INT, win, &request);
    MPI_Win_flush_local(other, win); /* which frees the buffer before the wait */
    data[0]++;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
}

static void windows(int n) {
    static int memory[LARGE];
    void *base;
    MPI_Win win;
    MPI_Win_allocate(sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    accesses(win, n);
    MPI_Win_free(&win);
    MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    accesses(win, n);
    MPI_Win_free(&win);
}

/* An access that its target refuses conflicts with none. */
static void refusals(void) {
    static int memory;
    MPI_Aint at;
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_attach(win, &memory, sizeof memory);
    MPI_Get_address(&memory, &at);
    MPI_Bcast(&at, 1, MPI_AINT, 0, MPI_COMM_WORLD);
    MPI_Win_fence(0, win);
    MPI_Put(data, 1 + rank, MPI_INT, 0, at, 1 + rank, MPI_INT, win);
    int class;
    MPI_Error_class(MPI_Win_fence(0, win), &class);
    assert(class == (rank == 1 ? MPI_ERR_RMA_RANGE : MPI_SUCCESS));
    MPI_Win_free(&win);
}

static void files(const char *name, int n) {
    MPI_File f;
    MPI_Offset at = rank * sizeof data;
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &f);
    MPI_File_iwrite_at(f, at, data, n, MPI_INT, &request);
    end_and_change();
    MPI_File_iread_at(f, at, result, n, MPI_INT, &request);
    end();
    MPI_File_iwrite_at_all(f, at, data, n, MPI_INT, &request);
    end_and_change();
    MPI_File_write_at_all_begin(f, at, data, n, MPI_INT);
    data[0] += changed;
    MPI_File_write_at_all_end(f, data, MPI_STATUS_IGNORE);
    data[0]++;
    MPI_File_close(&f);
}

static void complete_at_once(void) {
    MPI_Comm twin;
    MPI_Message message = MPI_MESSAGE_NO_PROC;
    MPI_Isend(data, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    end();
    MPI_Irecv(result, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    end();
    MPI_Imrecv(result, 1, MPI_INT, &message, &request);
    end();
    MPI_Recv_init(result, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    end();
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Ibsend(data, 1, MPI_INT, other, 0, MPI_COMM_WORLD, &request);
    end();
    MPI_Recv(result, 1, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_iflush(&request);
    end();
    MPI_Comm_idup(MPI_COMM_WORLD, &twin, &request);
    end();
    MPI_Grequest_start(NULL, NULL, NULL, NULL, &request);
    MPI_Grequest_complete(request);
    end();
}

static void need_no_wait(void) {
    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Isend(data, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    MPI_Grequest_start(NULL, NULL, NULL, NULL, &request);
    MPI_Grequest_complete(request);
    MPI_Request_free(&request);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    left = strncmp(argv[1], "left", 4) == 0;
    changed = strncmp(argv[1], "changed", 7) == 0;
    int n = strstr(argv[1], "large") ? LARGE : SMALL;
    windows(n);
    refusals();
    files(argv[2], n);
    complete_at_once();
    need_no_wait();
    return MPI_Finalize();
}
