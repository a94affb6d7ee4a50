/* Shared by the test programs, which run on four ranks unless they say otherwise. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define RANKS 4

__attribute__((unused)) static int rank, size, left, right;

#define CHECK(condition)                                                             \
    do {                                                                             \
        if (!(condition)) {                                                          \
            fprintf(stderr, "rank %d: %s:%d: %s\n", rank, __FILE__, __LINE__, #condition); \
            exit(1);                                                                 \
        }                                                                            \
    } while (0)

/* CHECK_INTS(array, 1, 2, 3) checks the array's first elements. */
#define CHECK_INTS(array, ...) CHECK(memcmp(array, (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__})) == 0)

#define FAILS(class, call) CHECK(class_of(call) == (class))

/* Rank 0 prints each step, so that the output shows which ones ran. */
#define RUN(step) (step(), MPI_Barrier(WORLD), rank == 0 && puts(#step))

static inline int class_of(int code) {
    int class = -1;
    MPI_Error_class(code, &class);
    return class;
}

static inline int count_of(const MPI_Status *status, MPI_Datatype type) {
    int count = -1;
    MPI_Get_count(status, type, &count);
    return count;
}

static inline void begin(int thread_level) {
    int provided;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    CHECK(provided >= thread_level);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
}

static inline void return_errors(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}
