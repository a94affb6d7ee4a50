/* Two ranks under a memory checker. The program is right, unless the argument names a mistake. */
#include "check.h"

enum { SMALL = 10, LARGE = 300000 };

static int *numbers(int count) {
    int *array = malloc((size_t)count * sizeof *array);
    for (int i = 0; i < count; i++) array[i] = i;
    return array;
}

/* A checker objects here if it takes what has arrived for undefined. */
static void verify(int *array, int count, int factor) {
    for (int i = 0; i < count; i++) CHECK(array[i] == factor * i);
    free(array);
}

static void sum(void *in, void *inout, int *count, MPI_Datatype *type) {
    for (int i = 0; i < *count && *type == MPI_INT; i++) ((int *)inout)[i] += ((int *)in)[i];
}

static void behave(int count) {
    size_t bytes = (size_t)count * sizeof(int);
    int *out = numbers(count), *in = malloc(bytes);
    MPI_Request request;
    MPI_Status status;
    MPI_Op op;
    MPI_Win window;
    MPI_Irecv(in, 2 * count, MPI_INT, left, 0, WORLD, &request); /* the room that is claimed is never used */
    MPI_Send(out, count, MPI_INT, right, 0, WORLD);
    MPI_Wait(&request, &status);
    CHECK(count_of(&status, MPI_INT) == count && status.MPI_SOURCE == left);
    verify(in, count, 1);
    MPI_Op_create(sum, 1, &op);
    MPI_Allreduce(out, in = malloc(bytes), count, MPI_INT, op, WORLD);
    MPI_Op_free(&op);
    verify(in, count, size);
    MPI_Bcast(in = rank ? malloc(bytes) : numbers(count), count, MPI_INT, 0, WORLD);
    verify(in, count, 1);
    MPI_Win_create(in = malloc(bytes), (MPI_Aint)bytes, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, count, MPI_INT, right, 0, count, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    verify(in, count, 1);
    free(out);
}

static void misbehave(const char *way) {
    int *whole = numbers(2 * SMALL), *short_by_one = numbers(SMALL - 1);
    if (strcmp(way, "receive") == 0) MPI_Sendrecv(whole, SMALL, MPI_INT, right, 0, short_by_one, SMALL, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE); /* receive */
    if (strcmp(way, "send") == 0) MPI_Sendrecv(short_by_one, SMALL, MPI_INT, right, 0, whole, SMALL, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE); /* send */
    if (strcmp(way, "gather") == 0) MPI_Allgather(whole, SMALL, MPI_INT, short_by_one, SMALL, MPI_INT, MPI_COMM_SELF); /* gather */
    if (strcmp(way, "own") == 0) ((volatile int *)short_by_one)[SMALL - 1] = 0; /* own */
    free(whole), free(short_by_one);
}

int main(int argc, char **argv) {
    begin(MPI_THREAD_SINGLE);
    if (argc > 1)
        misbehave(argv[1]);
    else
        behave(SMALL), behave(LARGE);
    return MPI_Finalize();
}
