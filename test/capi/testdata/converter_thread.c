/* A data representation whose functions read a variable of the main thread. The argument is a file's name. */
#include "check.h"

#define COUNT 20000

static _Thread_local int bias;

static int extent(MPI_Datatype type, MPI_Aint *bytes, void *state) { return (void)type, (void)state, *bytes = sizeof(int), MPI_SUCCESS; }

static int encode(void *user, MPI_Datatype type, int count, void *stored, MPI_Offset at, void *state) {
    for (int i = 0; i < count; i++) ((int *)stored)[i] = ((int *)user)[at + i] + bias;
    return (void)type, (void)state, MPI_SUCCESS;
}

static int decode(void *user, MPI_Datatype type, int count, void *stored, MPI_Offset at, void *state) {
    for (int i = 0; i < count; i++) ((int *)user)[at + i] = ((int *)stored)[i] - bias;
    return (void)type, (void)state, MPI_SUCCESS;
}

int main(int argc, char **argv) {
    static int values[COUNT];
    MPI_File file;
    MPI_Request request;
    MPI_Status status;
    begin(MPI_THREAD_SINGLE);
    CHECK(argc == 2);
    bias = 1000;
    MPI_Register_datarep("biased", decode, encode, extent, NULL);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "biased", MPI_INFO_NULL);
    for (int i = 0; i < COUNT; i++) values[i] = rank + i;
    MPI_File_iwrite_at_all(file, rank * COUNT, values, COUNT, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int way = 0; way < 4; way++) {
        memset(values, 0, sizeof values);
        if (way == 0) MPI_File_iread_at(file, rank * COUNT, values, COUNT, MPI_INT, &request);
        if (way == 1) { /* which must not wait for the other ranks */
            if (rank > 0) MPI_Recv(NULL, 0, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
            MPI_File_iread_at_all(file, rank * COUNT, values, COUNT, MPI_INT, &request);
            if (right > 0) MPI_Send(NULL, 0, MPI_INT, right, 0, WORLD);
        }
        if (way < 2) MPI_Wait(&request, &status);
        if (way == 2) MPI_File_read_at_all_begin(file, rank * COUNT, values, COUNT, MPI_INT), MPI_File_read_at_all_end(file, values, &status);
        if (way == 3) MPI_File_read_ordered_begin(file, values, COUNT, MPI_INT), MPI_File_read_ordered_end(file, values, &status);
        CHECK(count_of(&status, MPI_INT) == COUNT && values[0] == rank && values[COUNT - 1] == rank + COUNT - 1);
    }
    MPI_File_close(&file);
    return MPI_Finalize();
}
