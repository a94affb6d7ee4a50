/* Rank 0 beside gopeer, whose types differ, and whose last broadcast it never takes. */
#include "check.h"

int main(void) {
    double sent = 1.5, back = 0;
    unsigned long long sum = 1;
    begin(MPI_THREAD_SINGLE);
    MPI_Send(&sent, 1, MPI_DOUBLE, 1, 0, WORLD);
    MPI_Recv(&back, 1, MPI_DOUBLE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, WORLD);
    printf("C has %g and %llu\n", back, sum);
    return MPI_Finalize();
}
