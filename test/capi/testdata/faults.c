/* Runs with --survive, and loses rank 1 and then rank 0. */
#include "check.h"

#include <mpi-ext.h>
#include <signal.h>

static void check_group(MPI_Group group, int count, const int *want) {
    MPI_Group world;
    int got[RANKS], n;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &n);
    CHECK(n == count);
    MPI_Group_translate_ranks(group, n, (int[]){0, 1, 2, 3}, world, got);
    CHECK(memcmp(got, want, n * sizeof *got) == 0);
    MPI_Group_free(&group);
    MPI_Group_free(&world);
}

static void bad_arguments(void) {
    MPI_Comm made;
    int n;
    FAILS(MPI_ERR_COMM, MPIX_Comm_revoke(MPI_COMM_NULL));
    FAILS(MPI_ERR_ARG, MPIX_Comm_agree(WORLD, NULL));
    FAILS(MPI_ERR_ARG, MPIX_Comm_shrink(WORLD, NULL));
    FAILS(MPI_ERR_ARG, MPIX_Comm_ishrink(WORLD, &made, NULL));
    FAILS(MPI_ERR_ARG, MPIX_Comm_get_failed(WORLD, NULL));
    FAILS(MPI_ERR_ARG, MPIX_Comm_is_revoked(WORLD, NULL));
    FAILS(MPI_ERR_ARG, MPIX_Comm_ack_failed(WORLD, -1, &n));
}

/* A wildcard outlasts the death, and keeps its place before a later receive. */
static void wildcard_stays_pending(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Group group;
    int got[2] = {0}, n;
    MPI_Irecv(&got[0], 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[0]);
    MPI_Irecv(&got[1], 1, MPI_INT, 2, 0, WORLD, &requests[1]);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    FAILS(MPIX_ERR_PROC_FAILED_PENDING, MPI_Wait(requests, MPI_STATUS_IGNORE));
    FAILS(MPIX_ERR_PROC_FAILED_PENDING, MPI_Test(requests, &n, MPI_STATUS_IGNORE));
    CHECK(!n);
    FAILS(MPIX_ERR_PROC_FAILED_PENDING, MPI_Waitany(2, requests, &n, MPI_STATUS_IGNORE));
    CHECK(n == 0);
    FAILS(MPI_ERR_IN_STATUS, MPI_Waitall(2, requests, statuses));
    CHECK(statuses[0].MPI_ERROR == MPIX_ERR_PROC_FAILED_PENDING && statuses[1].MPI_ERROR == MPI_ERR_PENDING);
    CHECK(requests[0] != MPI_REQUEST_NULL && requests[1] != MPI_REQUEST_NULL);
    FAILS(MPIX_ERR_PROC_FAILED, MPI_Recv(&n, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE));
    MPIX_Comm_failure_get_acked(WORLD, &group);
    CHECK(group == MPI_GROUP_EMPTY);
    CHECK(MPIX_Comm_ack_failed(WORLD, size, &n) == MPI_SUCCESS && n == 1);
    MPI_Send(NULL, 0, MPI_INT, 2, 0, WORLD);
    CHECK(MPI_Waitall(2, requests, statuses) == MPI_SUCCESS);
    CHECK_INTS(got, 7, 8);
}

int main(void) {
    MPI_Comm three, two;
    MPI_Group group;
    MPI_Request request;
    char text[MPI_MAX_ERROR_STRING];
    int n;
    begin(MPI_THREAD_SINGLE);
    return_errors();
    bad_arguments();
    if (rank == 0) wildcard_stays_pending();
    if (rank == 1 || rank == 2) MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) raise(SIGKILL);
    for (n = 7; rank == 2 && n < 9; n++) MPI_Send(&n, 1, MPI_INT, 0, 0, WORLD);

    n = ~(1 << rank);
    FAILS(MPIX_ERR_PROC_FAILED, MPIX_Comm_agree(WORLD, &n));
    CHECK(n == ~13);
    MPIX_Comm_failure_ack(WORLD);
    MPIX_Comm_iagree(WORLD, &n, &request);
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && n == ~13);

    if (rank == 3) MPIX_Comm_revoke(WORLD);
    FAILS(MPIX_ERR_REVOKED, MPI_Recv(&n, 1, MPI_INT, 3, 0, WORLD, MPI_STATUS_IGNORE));
    CHECK(MPIX_Comm_is_revoked(WORLD, &n) == MPI_SUCCESS && n);
    MPI_Error_string(MPIX_ERR_REVOKED, text, &n);
    CHECK(strstr(text, "revoked"));
    CHECK(MPIX_Comm_shrink(WORLD, &three) == MPI_SUCCESS);
    if (rank == 0) exit(9);

    FAILS(MPIX_ERR_PROC_FAILED, MPI_Barrier(three)); /* it has inherited the handler */
    MPI_Comm temporary;
    if (rank == 3) MPI_Recv(NULL, 0, MPI_INT, 1, 0, three, MPI_STATUS_IGNORE);
    MPIX_Comm_ishrink(three, &temporary, &request);
    two = temporary, temporary = MPI_COMM_SELF;
    if (rank == 2) {
        FAILS(MPI_ERR_COMM, MPI_Comm_size(two, &n)); /* rank 3 has not yet joined */
        MPI_Send(NULL, 0, MPI_INT, 2, 0, three);
    }
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS && temporary == MPI_COMM_SELF);
    MPIX_Comm_get_failed(WORLD, &group);
    check_group(group, 2, (int[]){1, 0});
    MPIX_Comm_failure_get_acked(WORLD, &group);
    check_group(group, 1, (int[]){1});
    CHECK(MPI_Allreduce(&rank, &n, 1, MPI_INT, MPI_SUM, two) == MPI_SUCCESS);
    printf("the survivors add up to %d\n", n);
    return MPI_Finalize();
}
