/* Rank 0 prints the size of the job and the sum of 1, 2, ... over its ranks.
 * With an argument, the ranks then spawn two processes of that program. */
#include "abi.h"

#include <stdio.h>

int main(int count, char **words) {
    int rank, size, own, sum, codes[2];
    handle others;
    MPI_Init(&count, &words);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    own = rank + 1;
    MPI_Allreduce(&own, &sum, 1, INT, SUM, WORLD);
    if (rank == 0) printf("%d ranks, sum %d\n", size, sum);
    MPI_Comm_get_parent(&others);
    if (count > 1) MPI_Comm_spawn(words[1], NULL, 2, NO_INFO, 0, WORLD, &others, codes);
    if (others != NO_COMM) MPI_Barrier(others), MPI_Comm_disconnect(&others);
    return MPI_Finalize();
}
