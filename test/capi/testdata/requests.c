#include "check.h"

#include <pthread.h>

static void send_self(int tag) { MPI_Send(&tag, 1, MPI_INT, 0, tag, MPI_COMM_SELF); }

static void any_some_and_all(void) {
    int in[4], index, flag, count, indices[4];
    MPI_Request requests[4];
    MPI_Status status, statuses[4];
    for (int i = 0; i < 4; i++) MPI_Irecv(&in[i], 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
    MPI_Testany(4, requests, &index, &flag, &status);
    CHECK(!flag && index == MPI_UNDEFINED);
    MPI_Testsome(4, requests, &count, indices, statuses);
    CHECK(count == 0);
    send_self(2);
    MPI_Testall(4, requests, &flag, statuses);
    CHECK(!flag && requests[2] != MPI_REQUEST_NULL);
    do MPI_Request_get_status_any(4, requests, &index, &flag, &status);
    while (!flag);
    CHECK(index == 2 && requests[2] != MPI_REQUEST_NULL);
    MPI_Waitany(4, requests, &index, &status);
    CHECK(index == 2 && status.MPI_TAG == 2 && requests[2] == MPI_REQUEST_NULL);
    send_self(3);
    MPI_Waitsome(4, requests, &count, indices, statuses);
    CHECK(count == 1 && indices[0] == 3 && statuses[0].MPI_TAG == 3);
    send_self(0);
    send_self(1);
    do MPI_Testall(4, requests, &flag, statuses);
    while (!flag);
    CHECK(statuses[1].MPI_TAG == 1 && statuses[2].MPI_TAG == MPI_ANY_TAG && statuses[2].MPI_SOURCE == MPI_ANY_SOURCE);
    CHECK_INTS(in, 0, 1, 2, 3);
    MPI_Testany(4, requests, &index, &flag, &status);
    CHECK(flag && index == MPI_UNDEFINED);
    MPI_Waitsome(4, requests, &count, indices, statuses);
    CHECK(count == MPI_UNDEFINED);
}

static void long_arrays(void) {
    enum { N = 500 };
    int in[N], index, flag, count, indices[N];
    MPI_Request requests[N];
    for (int i = 0; i < N; i++) MPI_Irecv(&in[i], 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
    for (int i = 0; i < N; i++) {
        int tag = i * 37 % N;
        MPI_Testany(N, requests, &index, &flag, MPI_STATUS_IGNORE);
        CHECK(!flag);
        send_self(tag);
        do MPI_Request_get_status_some(N, requests, &count, indices, MPI_STATUSES_IGNORE);
        while (count == 0);
        CHECK(count == 1 && indices[0] == tag);
        MPI_Waitany(N, requests, &index, MPI_STATUS_IGNORE);
        CHECK(index == tag && in[tag] == tag);
    }
    MPI_Testsome(N, requests, &count, indices, MPI_STATUSES_IGNORE);
    CHECK(count == MPI_UNDEFINED);
}

static void persistent(void) {
    int out, in, index;
    MPI_Request requests[2];
    MPI_Status status;
    MPI_Recv_init(&in, 1, MPI_INT, left, 0, WORLD, &requests[0]);
    MPI_Send_init(&out, 1, MPI_INT, right, 0, WORLD, &requests[1]);
    for (int round = 0; round < 3; round++) {
        MPI_Waitany(2, requests, &index, &status);
        CHECK(index == MPI_UNDEFINED && status.MPI_TAG == MPI_ANY_TAG);
        out = rank + round;
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(in == left + round);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void cancel(void) {
    int in, cancelled;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(&in, 1, MPI_INT, left, 99, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
}

static void freed_sends_still_arrive(void) {
    enum { COUNT = 100000, MESSAGES = 3 };
    static int out[COUNT], in[COUNT];
    out[COUNT - 1] = rank + 1;
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Request request;
        MPI_Isend(out, COUNT, MPI_INT, right, i, WORLD, &request);
        MPI_Request_free(&request);
    }
    for (int i = 0; i < MESSAGES; i++) {
        in[COUNT - 1] = 0;
        MPI_Recv(in, COUNT, MPI_INT, left, i, WORLD, MPI_STATUS_IGNORE);
        CHECK(in[COUNT - 1] == left + 1);
    }
}

struct calls { int query, free, cancel; };

static int on_query(void *state, MPI_Status *status) {
    ((struct calls *)state)->query++;
    MPI_Status_set_source(status, 3);
    MPI_Status_set_tag(status, 4);
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_DOUBLE, 5);
}

static int on_free(void *state) { return ((struct calls *)state)->free++; }

static int on_cancel(void *state, int complete) { return ((struct calls *)state)->cancel++ + complete; }

static void *complete(void *request) {
    MPI_Grequest_complete((MPI_Request)(intptr_t)request);
    return NULL;
}

static void generalized(void) {
    struct calls calls = {0};
    MPI_Request request, copy;
    MPI_Status status;
    pthread_t thread;
    int flag;
    MPI_Grequest_start(on_query, on_free, on_cancel, &calls, &request);
    MPI_Test(&request, &flag, &status);
    MPI_Cancel(&request);
    CHECK(!flag && calls.query == 0 && calls.cancel == 1);
    pthread_create(&thread, NULL, complete, (void *)(intptr_t)request);
    MPI_Wait(&request, &status);
    pthread_join(thread, NULL);
    CHECK(calls.query == 1 && calls.free == 1 && status.MPI_SOURCE == 3 && status.MPI_TAG == 4 && count_of(&status, MPI_DOUBLE) == 5);

    calls = (struct calls){0};
    MPI_Grequest_start(on_query, on_free, on_cancel, &calls, &request);
    copy = request;
    MPI_Request_free(&request);
    MPI_Grequest_complete(copy);
    CHECK(calls.query == 0 && calls.free == 1);
}

static void *exchange(void *argument) {
    int tag = (int)(intptr_t)argument, is_main;
    MPI_Is_thread_main(&is_main);
    CHECK(!is_main);
    for (int round = 0; round < 20; round++) {
        int out = round * tag, in;
        MPI_Request requests[2];
        MPI_Irecv(&in, 1, MPI_INT, left, tag, WORLD, &requests[0]);
        MPI_Isend(&out, 1, MPI_INT, right, tag, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(in == out);
    }
    return NULL;
}

static void threads(void) {
    pthread_t workers[3];
    int is_main, level;
    MPI_Is_thread_main(&is_main);
    MPI_Query_thread(&level);
    CHECK(is_main && level == MPI_THREAD_MULTIPLE);
    for (intptr_t i = 0; i < 3; i++) pthread_create(&workers[i], NULL, exchange, (void *)(i + 1));
    for (int i = 0; i < 3; i++) pthread_join(workers[i], NULL);
}

int main(void) {
    begin(MPI_THREAD_MULTIPLE);
    RUN(any_some_and_all);
    RUN(long_arrays);
    RUN(persistent);
    RUN(cancel);
    RUN(freed_sends_still_arrive);
    RUN(generalized);
    RUN(threads);
    return MPI_Finalize();
}
