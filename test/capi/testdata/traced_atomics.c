/* Rank 1 makes each access that fetches, and crashes at once. */
#include "check.h"

#include <stdint.h>
#include <sys/resource.h>

int main(void) {
    int64_t *base, wide = 1, results[20];
    int32_t narrow = 1, expected = 0;
    MPI_Win window;
    MPI_Request request;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    begin(MPI_THREAD_SINGLE);
    MPI_Win_allocate(256, 1, MPI_INFO_NULL, WORLD, &base, &window);
    if (rank == 1) {
        MPI_Win_lock_all(0, window);
        MPI_Fetch_and_op(&wide, results, MPI_INT64_T, 0, 0, MPI_SUM, window);
        MPI_Compare_and_swap(&narrow, &expected, results + 1, MPI_INT32_T, 0, 8, window);
        MPI_Get_accumulate(NULL, 0, MPI_INT64_T, results + 2, 10, MPI_INT64_T, 0, 16, 10, MPI_INT64_T, MPI_NO_OP, window);
        MPI_Win_flush(0, window);
        MPI_Rget_accumulate(&wide, 1, MPI_INT64_T, results, 20, MPI_INT64_T, 0, 16, 20, MPI_INT64_T, MPI_NO_OP, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        abort();
    }
    return MPI_Barrier(WORLD);
}
