/* What a program may do with communicators that lie on different VCIs. Run with --vcis 3. */
#include "check.h"

#include <pthread.h>
#include <unistd.h>

enum { COMMS = 4, LONG = 1 << 16 };

static MPI_Comm comms[COMMS] = {WORLD};

static void mixed_lists(void) {
    static int out[COMMS][LONG], in[COMMS][LONG];
    for (int round = 0; round < 40; round++) {
        MPI_Request requests[2 * COMMS];
        MPI_Status statuses[2 * COMMS];
        int length = round / 5 % 2 ? LONG : 1, left_over = 2 * COMMS, indices[2 * COMMS], flag = 0, count;
        if (round % RANKS == rank) usleep(2000);
        for (int c = 0; c < COMMS; c++) {
            out[c][length - 1] = round * COMMS + c;
            MPI_Irecv(in[c], length, MPI_INT, left, c, comms[c], &requests[c]);
            MPI_Isend(out[c], length, MPI_INT, right, c, comms[c], &requests[COMMS + c]);
        }
        switch (round % 5) {
        case 0:
            MPI_Waitall(2 * COMMS, requests, statuses);
            for (int c = 0; c < COMMS; c++) CHECK(statuses[c].MPI_TAG == c && count_of(&statuses[c], MPI_INT) == length);
            break;
        case 1:
            while (!flag) MPI_Testall(2 * COMMS, requests, &flag, MPI_STATUSES_IGNORE);
            break;
        case 2:
            for (; left_over > 0; left_over--) MPI_Waitany(2 * COMMS, requests, indices, MPI_STATUS_IGNORE);
            break;
        case 3:
            for (; left_over > 0; left_over -= flag) MPI_Testany(2 * COMMS, requests, indices, &flag, MPI_STATUS_IGNORE);
            break;
        default:
            for (; left_over > 0; left_over -= count) MPI_Waitsome(2 * COMMS, requests, &count, indices, MPI_STATUSES_IGNORE);
        }
        for (int c = 0; c < COMMS; c++)
            CHECK(requests[c] == MPI_REQUEST_NULL && requests[COMMS + c] == MPI_REQUEST_NULL && in[c][length - 1] == round * COMMS + c);
    }
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(*type == MPI_INT);
    for (int i = 0; i < *count; i++) ((int *)inout)[i] += ((int *)in)[i];
}

/* The function runs only on this thread, which by then sleeps on another VCI. */
static void own_operator_advances_in_another_wait(void) {
    MPI_Op op;
    MPI_Request request;
    int one = 1, sum = 0;
    MPI_Op_create(add, 1, &op);
    if (rank == 0) usleep(200000);
    MPI_Iallreduce(&one, &sum, 1, MPI_INT, op, comms[1], &request);
    if (rank == 0) MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank > 0) MPI_Recv(NULL, 0, MPI_INT, left, 0, comms[2], MPI_STATUS_IGNORE);
    if (right > 0) MPI_Send(NULL, 0, MPI_INT, right, 0, comms[2]);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(sum == size);
    MPI_Op_free(&op);
}

static void *converse(void *argument) {
    MPI_Comm comm = *(MPI_Comm *)argument;
    for (int i = 0; i < 300; i++) {
        MPI_Request request;
        MPI_Message message;
        int got = -1;
        MPI_Isend(&i, 1, MPI_INT, right, 0, comm, &request);
        MPI_Mprobe(left, 0, comm, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&got, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &got, 1, MPI_INT, MPI_SUM, comm);
        CHECK(got == i * size);
    }
    return NULL;
}

static void a_thread_for_each(void) {
    pthread_t threads[COMMS];
    for (int c = 0; c < COMMS; c++) pthread_create(&threads[c], NULL, converse, &comms[c]);
    for (int c = 0; c < COMMS; c++) pthread_join(threads[c], NULL);
}

static void tools_count_all(void) {
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handle;
    MPI_Request requests[COMMS];
    unsigned long long posted;
    int index, unused;
    MPI_T_init_thread(MPI_THREAD_MULTIPLE, &unused);
    MPI_T_pvar_get_index("posted_queue_length", MPI_T_PVAR_CLASS_LEVEL, &index);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &unused);
    for (int c = 0; c < COMMS; c++) MPI_Irecv(NULL, 0, MPI_INT, rank, 9, comms[c], &requests[c]);
    CHECK(MPI_T_pvar_read(session, handle, &posted) == MPI_SUCCESS && posted == COMMS);
    for (int c = 0; c < COMMS; c++) MPI_Cancel(&requests[c]);
    MPI_Waitall(COMMS, requests, MPI_STATUSES_IGNORE);
    a_thread_for_each();
    MPI_T_finalize();
}

int main(void) {
    begin(MPI_THREAD_MULTIPLE);
    for (int c = 1; c < COMMS; c++) MPI_Comm_dup(WORLD, &comms[c]);
    RUN(mixed_lists);
    RUN(own_operator_advances_in_another_wait);
    RUN(a_thread_for_each);
    RUN(tools_count_all);
    return MPI_Finalize();
}
