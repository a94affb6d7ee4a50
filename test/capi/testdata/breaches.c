/* Breaches of the standard that Open MPI and MPICH let pass. Each line that --check
 * must report ends in a comment with words of the report. The argument is a file's name. */
#include "check.h"

#define INT MPI_INT
#define IGNORE MPI_STATUS_IGNORE

static const char *path;
static int in[16], out[16];

static void reset(void) {
    for (int i = 0; i < 16; i++) in[i] = -1, out[i] = 100 * rank + i;
}

static int on_navette(void) {
    int length;
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(version, &length);
    return strstr(version, "Navette") != NULL;
}

static MPI_Datatype committed(MPI_Datatype *type) { return MPI_Type_commit(type), *type; }

static MPI_Datatype extent_0(void) {
    MPI_Datatype type;
    MPI_Type_create_resized(INT, 0, 0, &type);
    return committed(&type);
}

static MPI_Info hint(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static void types_that_name_an_element_twice(void) {
    int position = 0;
    reset();
    MPI_Sendrecv(out, 3, INT, right, 0, in, 3, extent_0(), left, 0, WORLD, IGNORE); /* element twice */
    MPI_Unpack(out, 12, &position, in + 1, 3, extent_0(), WORLD);                   /* element twice */
    CHECK_INTS(in, 100 * left + 2, 100 * rank + 2, -1);
    MPI_Allgather(out + 1, 1, INT, in + 2, 1, extent_0(), WORLD); /* element twice */
    CHECK(in[2] % 100 == 1 && in[3] == -1);
}

static void buffers_that_overlap(void) {
    MPI_Request request;
    reset();
    MPI_Sendrecv(out + 4, 2, INT, right, 0, out, 9, INT, left, 0, WORLD, IGNORE); /* buffers overlap */
    CHECK_INTS(out, 100 * left + 4, 100 * left + 5, 100 * rank + 2);
    for (int again = 0; again < 2; again++) {
        reset();
        out[1] += again;
        MPI_Allreduce(out + 1, out, 3, INT, MPI_SUM, WORLD); /* buffers overlap */
        CHECK_INTS(out, 604 + 4 * again, 608, 612);
    }
    reset();
    MPI_Igather(out + 1, 1, INT, rank ? in : out, 1, INT, 0, WORLD, &request); /* buffers overlap */
    MPI_Wait(&request, IGNORE);
    if (rank == 0) CHECK_INTS(out, 1, 101, 201, 301);
    reset();
    MPI_Scatterv(out, (int[]){1, 1, 1, 1}, (int[]){6, 4, 2, 0}, INT, out + 2, 1, INT, 0, WORLD); /* buffers overlap */
    CHECK(out[2] == 6 - 2 * rank || (rank == 2 && !on_navette())); /* MPICH overwrites that block before it sends it */
    MPI_Gatherv(&size, 1, INT, in, (int[]){1, 1, 1, 1}, (int[]){0, 0, 1, 1}, INT, 0, WORLD); /* two blocks */
    if (rank == 0) CHECK_INTS(in, 4, 4, -1);
}

static void blocks_that_are_short(void) {
    int ones[] = {1, 1, 1, 1}, twos[] = {2, 2, 2, 2}, close[] = {0, 1, 2, 3}, apart[] = {0, 2, 4, 6};
    reset();
    MPI_Gatherv(out, 1, INT, in, twos, apart, INT, 0, WORLD); /* sends itself 4 bytes */
    if (rank == 0) CHECK_INTS(in, 0, -1, 100, -1, 200, -1, 300, -1);
    reset();
    MPI_Scatterv(out, ones, close, INT, in, 2, INT, 0, WORLD); /* sends itself 4 bytes */
    CHECK_INTS(in, rank, -1);
    MPI_Alltoallv(out, ones, close, INT, in, twos, apart, INT, WORLD); /* sends itself 4 bytes */
    CHECK_INTS(in, rank, -1, 100 + rank, -1, 200 + rank, -1, 300 + rank, -1);
    MPI_Allgather(out, 1, INT, in, 2, INT, WORLD); /* sends itself 4 bytes */
    for (int i = 0; i < size; i++) CHECK(in[2 * i] == 100 * i);
}

static void topologies(void) {
    MPI_Comm comm;
    int from[] = {MPI_PROC_NULL, left}, to[] = {right, MPI_PROC_NULL};
    reset();
    MPI_Dist_graph_create_adjacent(WORLD, 2, from, out, 2, to, out, MPI_INFO_NULL, 0, &comm); /* not in a topology */
    MPI_Neighbor_alltoall(out, 1, INT, in, 1, INT, comm);
    CHECK_INTS(in, -1, 100 * left);
    MPI_Cart_create(WORLD, 2, (int[]){4, 1}, (int[]){1, 0}, 0, &comm);
    MPI_Cart_get(comm, 1, in, in + 2, in + 4); /* maxdims is 1 */
    CHECK(in[0] == 4 && in[2] == 1 && in[4] == rank);
}

static void packing_by_another_name(void) {
    MPI_Aint position = 0;
    unsigned char packed[4];
    MPI_Pack_external("native", (int[]){7}, 1, INT, packed, 4, &position); /* data representation is "native" */
    CHECK(position == 4 && packed[3] == 7);
}

static void windows(void) {
    MPI_Win win;
    MPI_Datatype twice;
    int *memory;
    unsigned before;
    reset();
    MPI_Win_allocate(sizeof in, 4, hint("mpi_minimum_memory_alignment", "24"), WORLD, &memory, &win); /* not a power of two */
    MPI_Win_free(&win);
    MPI_Win_create(in, sizeof in, 4, hint("no_locks", "true"), WORLD, &win);
    MPI_Type_create_indexed_block(4, 1, (int[]){1, 2, 1, 1}, INT, &twice);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, win);                               /* no_locks */
    MPI_Accumulate(out, 4, INT, right, 1, 1, committed(&twice), MPI_SUM, win);     /* element twice */
    MPI_Get_accumulate(out, 1, INT, &before, 1, MPI_UNSIGNED, right, 0, 1, INT, MPI_SUM, win); /* cannot be accumulated */
    MPI_Win_unlock(right, win);
    MPI_Win_free(&win);
    CHECK(before == -1u);
    CHECK_INTS(in, 100 * left - 1, -1, 300 * left + 4, 100 * left, -1);
}

static void files(void) {
    MPI_File file;
    MPI_Datatype nothing;
    MPI_Status status;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    reset();
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, path, mode | 1 << 16, MPI_INFO_NULL, &file);       /* not for files */
    MPI_File_set_info(file, hint("collective_buffering", "enable"));        /* must be true, false */
    MPI_File_set_info(file, hint("cb_buffer_size", rank ? "4096" : "64"));  /* differ in the hint */
    MPI_File_set_view(file, 0, INT, INT, "NATIVE", MPI_INFO_NULL);          /* no data representation */
    MPI_File_write_at_all_begin(file, 3 * rank, out, 3, INT);
    MPI_File_write_all_end(file, out, &status);                                            /* no split collective */
    MPI_File_set_view(file, 12 * rank, rank ? INT : MPI_BYTE, INT, "native", MPI_INFO_NULL); /* extent of the view's element */
    MPI_File_read_all(file, in, 3, extent_0(), &status);                                   /* element twice */
    CHECK_INTS(in, 100 * rank + 2, -1);
    MPI_Type_contiguous(0, INT, &nothing);
    MPI_File_set_view(file, 0, INT, committed(&nothing), "native", MPI_INFO_NULL);
    MPI_File_write(file, out, 1, INT, &status); /* view is empty */
    MPI_File_close(&file);
}

int main(int argc, char **argv) {
    begin(MPI_THREAD_SINGLE);
    CHECK(argc == 2);
    path = argv[1];
    RUN(types_that_name_an_element_twice);
    RUN(buffers_that_overlap);
    RUN(blocks_that_are_short);
    RUN(topologies);
    RUN(packing_by_another_name);
    RUN(windows);
    RUN(files);
    return MPI_Finalize();
}
