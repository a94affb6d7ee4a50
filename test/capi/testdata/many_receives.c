/* Many receives in a row keep their order, their errors and their progress. */
#include "check.h"

#include <unistd.h>

enum { LONG_RUN = 1000 };

static void a_long_run_matches_in_order(void) {
    static int in[LONG_RUN];
    static MPI_Request requests[LONG_RUN];
    static MPI_Status statuses[LONG_RUN];
    for (int i = 0; i < LONG_RUN; i++)
        MPI_Irecv(&in[i], 1, i % 300 == 299 ? MPI_INT32_T : MPI_INT, i % 3 ? left : MPI_ANY_SOURCE, i % 5 ? 7 : MPI_ANY_TAG, WORLD, &requests[i]);
    for (int i = 0; i < LONG_RUN; i++) MPI_Send(&i, 1, i % 300 == 299 ? MPI_INT32_T : MPI_INT, right, 7, WORLD);
    MPI_Waitall(LONG_RUN, requests, statuses);
    for (int i = 0; i < LONG_RUN; i++) CHECK(in[i] == i && statuses[i].MPI_SOURCE == left && statuses[i].MPI_TAG == 7);
}

static void a_bad_receive_in_a_run_fails_at_once(void) {
    int in[2], flag;
    MPI_Request first, bad, second;
    MPI_Status status;
    MPI_Irecv(&in[0], 1, MPI_INT, left, 0, WORLD, &first);
    FAILS(MPI_ERR_RANK, MPI_Irecv(in, 1, MPI_INT, size, 0, WORLD, &bad));
    for (int kind = 0; kind < 3; kind++) {
        MPI_Irecv(&in[1], 1, MPI_INT, left, 1, WORLD, &second);
        if (kind == 0) FAILS(MPI_ERR_TAG, MPI_Irecv(in, 1, MPI_INT, left, -77, WORLD, &bad));
        if (kind == 1) FAILS(MPI_ERR_COUNT, MPI_Irecv(in, -1, MPI_INT, left, 0, WORLD, &bad));
        if (kind == 2) FAILS(MPI_ERR_BUFFER, MPI_Irecv(NULL, 1, MPI_INT, left, 0, WORLD, &bad));
        MPI_Cancel(&second);
        MPI_Wait(&second, &status);
        MPI_Test_cancelled(&status, &flag);
        CHECK(flag);
    }
    MPI_Cancel(&first);
    MPI_Wait(&first, MPI_STATUS_IGNORE);
}

/* The senders are there before the receives, so no arrival wakes the receiver. */
static void a_run_completes_while_the_program_is_away(void) {
    volatile int in[3] = {0};
    MPI_Request sends[3], receives[3];
    int one = 1;
    for (int tag = 0; tag < 3; tag++) MPI_Issend(&one, 1, MPI_INT, right, tag, WORLD, &sends[tag]);
    MPI_Probe(left, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    for (int tag = 0; tag < 3; tag++) MPI_Irecv((int *)&in[tag], 1, MPI_INT, left, tag, WORLD, &receives[tag]);
    while (!in[2]) usleep(1000);
    MPI_Waitall(3, receives, MPI_STATUSES_IGNORE);
    MPI_Waitall(3, sends, MPI_STATUSES_IGNORE);
}

static void a_burst_keeps_its_order_and_its_errors(void) {
    static int out[LONG_RUN];
    static MPI_Request requests[LONG_RUN];
    MPI_Request bad;
    for (int i = 0; i < LONG_RUN; i++) {
        out[i] = i, requests[i] = MPI_REQUEST_NULL;
        if (i % 97 == 96) FAILS(MPI_ERR_TAG, MPI_Isend(out, 1, MPI_INT, right, MPI_ANY_TAG, WORLD, &bad));
        if (i % 89 == 88) FAILS(MPI_ERR_RANK, MPI_Isend(out, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &bad));
        if (i % 83 == 82) MPI_Issend(&out[i], 1, MPI_INT, right, 3, WORLD, &requests[i]);
        else MPI_Isend(&out[i], 1, MPI_INT, right, 3, WORLD, &requests[i]);
    }
    for (int i = 0, in; i < LONG_RUN; i++) {
        MPI_Recv(&in, 1, MPI_INT, left, 3, WORLD, MPI_STATUS_IGNORE);
        CHECK(in == i);
    }
    MPI_Waitall(LONG_RUN, requests, MPI_STATUSES_IGNORE);
}

/* Rank 0 makes no call until rank 1 has answered. The answer is synchronous, so it wakes the library. */
static void a_burst_leaves_while_the_program_is_away(void) {
    enum { BURST = 43 };
    int one = 1, in;
    for (int round = 0; round < 10 && size > 1; round++) {
        volatile int answer = 0;
        MPI_Request requests[BURST + 1];
        if (rank == 0) {
            MPI_Irecv((int *)&answer, 1, MPI_INT, 1, 5, WORLD, &requests[BURST]);
            for (int i = 0; i < BURST; i++) MPI_Isend(&one, 1, MPI_INT, 1, 4, WORLD, &requests[i]);
            while (!answer) usleep(1000);
            MPI_Waitall(BURST + 1, requests, MPI_STATUSES_IGNORE);
        } else if (rank == 1) {
            for (int i = 0; i < BURST; i++) MPI_Recv(&in, 1, MPI_INT, 0, 4, WORLD, MPI_STATUS_IGNORE);
            MPI_Ssend(&in, 1, MPI_INT, 0, 5, WORLD);
        }
    }
}

int main(void) {
    begin(MPI_THREAD_SINGLE);
    return_errors();
    RUN(a_long_run_matches_in_order);
    RUN(a_bad_receive_in_a_run_fails_at_once);
    RUN(a_burst_keeps_its_order_and_its_errors);
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    if (strstr(library, "Navette")) { /* the standard does not promise these */
        a_run_completes_while_the_program_is_away();
        a_burst_leaves_while_the_program_is_away();
    }
    return MPI_Finalize();
}
