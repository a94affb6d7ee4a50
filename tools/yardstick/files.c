/* Times writes and reads of a square array of doubles whose columns are
 * dealt to the ranks in blocks. Usage: files PATH. It prints the median of each case
 * in MiB/s, and checks the file. Open and close are not timed, so neither is the disk. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 2048, REPEATS = 9 };

static int rank, ranks;

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

static double rate(MPI_File file, double *data, int count, int write, int together) {
    double times[REPEATS];
    for (int i = 0; i < REPEATS; i++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        if (write)
            (together ? MPI_File_write_at_all : MPI_File_write_at)(file, 0, data, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
        else
            (together ? MPI_File_read_at_all : MPI_File_read_at)(file, 0, data, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        times[i] = MPI_Wtime() - start;
    }
    qsort(times, REPEATS, sizeof *times, ascending);
    return 8.0 * SIDE * SIDE / (1 << 20) / times[REPEATS / 2];
}

static void require(int good, const char *what) {
    if (!good) {
        fprintf(stderr, "rank %d: %s\n", rank, what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* Each element's value is its index in the file. */
static double value(int i, int block) { return (i / block * ranks + rank) * block + i % block; }

static void measure(const char *path, int block, int together) {
    int count = SIDE * SIDE / ranks;
    double *data = malloc(count * sizeof *data);
    for (int i = 0; i < count; i++)
        data[i] = value(i, block);
    MPI_Datatype columns;
    MPI_Type_create_darray(ranks, rank, 2, (int[]){SIDE, SIDE}, (int[]){MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC},
                           (int[]){MPI_DISTRIBUTE_DFLT_DARG, block}, (int[]){1, ranks}, MPI_ORDER_C, MPI_DOUBLE, &columns);
    MPI_Type_commit(&columns);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_DOUBLE, columns, "native", MPI_INFO_NULL);
    double writing = rate(file, data, count, 1, together);
    for (int i = 0; i < count; i++)
        data[i] = -1;
    double reading = rate(file, data, count, 0, together);
    for (int i = 0; i < count; i++)
        require(data[i] == value(i, block), "the view reads back wrong");
    MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL);
    MPI_File_read_at(file, rank * count, data, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++)
        require(data[i] == rank * count + i, "the file is wrong");
    MPI_File_close(&file);
    MPI_Type_free(&columns);
    free(data);
    if (rank == 0)
        printf("%-11s runs of %5d B: write %6.0f MiB/s, read %6.0f MiB/s\n", together ? "collective" : "independent", 8 * block, writing, reading);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(argc == 2 && ranks <= 128 && SIDE % ranks == 0, "give the path of a new file, and a power of two of ranks up to 128");
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    measure(argv[1], SIDE / ranks, 1);
    measure(argv[1], 16, 1);
    measure(argv[1], 1, 1);
    measure(argv[1], 16, 0);
    return MPI_Finalize();
}
