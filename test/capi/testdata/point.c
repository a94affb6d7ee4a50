#include "check.h"

static void modes(void) {
    int (*const blocking[])(const void *, int, MPI_Datatype, int, int, MPI_Comm) = {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend};
    int (*const immediate[])(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *) = {MPI_Isend, MPI_Issend, MPI_Irsend, MPI_Ibsend};
    int (*const persistent[])(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *) = {MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init, MPI_Bsend_init};
    static char space[4 * (MPI_BSEND_OVERHEAD + sizeof(int))];
    MPI_Buffer_attach(space, sizeof space);
    for (int mode = 0; mode < 4; mode++) {
        int out = 10 * rank + mode, in[3];
        MPI_Request requests[5];
        MPI_Status statuses[5];
        for (int i = 0; i < 3; i++) MPI_Irecv(&in[i], 1, MPI_INT, left, i, WORLD, &requests[i]);
        MPI_Barrier(WORLD);
        blocking[mode](&out, 1, MPI_INT, right, 0, WORLD);
        immediate[mode](&out, 1, MPI_INT, right, 1, WORLD, &requests[3]);
        persistent[mode](&out, 1, MPI_INT, right, 2, WORLD, &requests[4]);
        MPI_Start(&requests[4]);
        MPI_Waitall(5, requests, statuses);
        for (int i = 0; i < 3; i++) CHECK(in[i] == 10 * left + mode && statuses[i].MPI_SOURCE == left && statuses[i].MPI_TAG == i);
        CHECK(requests[3] == MPI_REQUEST_NULL && requests[4] != MPI_REQUEST_NULL);
        MPI_Request_free(&requests[4]);
    }
    void *detached;
    MPI_Count bytes;
    MPI_Buffer_detach_c(&detached, &bytes);
    CHECK(detached == space && bytes == sizeof space);
}

static void buffer_of_a_communicator(void) {
    enum { COUNT = 100000 };
    static int data[COUNT];
    MPI_Request flush;
    void *detached;
    int bytes;
    MPI_Comm_attach_buffer(WORLD, MPI_BUFFER_AUTOMATIC, 0);
    data[COUNT - 1] = rank;
    MPI_Bsend(data, COUNT, MPI_INT, right, 0, WORLD);
    MPI_Comm_iflush_buffer(WORLD, &flush);
    MPI_Recv(data, COUNT, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Comm_flush_buffer(WORLD);
    MPI_Comm_detach_buffer(WORLD, &detached, &bytes);
    CHECK(data[COUNT - 1] == left && detached == MPI_BUFFER_AUTOMATIC);
}

static void sendrecv(void) {
    enum { COUNT = 300000 };
    static int out[COUNT], in[COUNT + 1];
    MPI_Status status;
    MPI_Request request;
    for (int i = 0; i < COUNT; i++) out[i] = i + rank;
    MPI_Sendrecv_c(out, COUNT, MPI_INT, right, 5, in, COUNT + 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    CHECK(status.MPI_SOURCE == left && status.MPI_TAG == 5 && count_of(&status, MPI_INT) == COUNT);
    for (int i = 0; i < COUNT; i++) CHECK(in[i] == i + left);
    MPI_Barrier(WORLD);
    MPI_Sendrecv_replace(in, COUNT, MPI_INT, left, 6, right, 6, WORLD, &status);
    CHECK(memcmp(in, out, sizeof out) == 0 && status.MPI_SOURCE == right);
    MPI_Isendrecv(out, COUNT, MPI_INT, left, 7, in, COUNT, MPI_INT, right, 7, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(in[COUNT - 1] == COUNT - 1 + right);
    MPI_Isendrecv_replace(in, COUNT, MPI_INT, right, 8, left, 8, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(memcmp(in, out, sizeof out) == 0);
}

static void probes(void) {
    int out[3] = {rank, 1, 2}, in[3], flag = 0;
    MPI_Request sends[2], receive;
    MPI_Status status;
    MPI_Message message;
    MPI_Isend(out, 3, MPI_INT, right, 1, WORLD, &sends[0]);
    MPI_Isend(out, 2, MPI_INT, right, 2, WORLD, &sends[1]);
    MPI_Probe(MPI_ANY_SOURCE, 2, WORLD, &status);
    CHECK(status.MPI_SOURCE == left && count_of(&status, MPI_INT) == 2);
    MPI_Mprobe(left, MPI_ANY_TAG, WORLD, &message, &status);
    CHECK(status.MPI_TAG == 1 && count_of(&status, MPI_DOUBLE) == MPI_UNDEFINED);
    MPI_Iprobe(left, 1, WORLD, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Mrecv(in, 3, MPI_INT, &message, &status);
    CHECK(message == MPI_MESSAGE_NULL);
    CHECK_INTS(in, left, 1, 2);
    while (!flag) MPI_Improbe(left, 2, WORLD, &flag, &message, &status);
    MPI_Imrecv(in, 3, MPI_INT, &message, &receive);
    MPI_Wait(&receive, &status);
    CHECK(status.MPI_TAG == 2 && count_of(&status, MPI_INT) == 2);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
}

static void null_process(void) {
    int value = 7;
    MPI_Status status;
    MPI_Message message;
    MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    CHECK(value == 7 && status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG && count_of(&status, MPI_INT) == 0);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
    CHECK(message == MPI_MESSAGE_NULL && status.MPI_SOURCE == MPI_PROC_NULL);
}

static void allocated_memory(void) {
    int *data;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "4096");
    MPI_Alloc_mem(sizeof *data, info, &data);
    CHECK((uintptr_t)data % 4096 == 0);
    *data = rank;
    MPI_Sendrecv_replace(data, 1, MPI_INT, right, 0, left, 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(*data == left);
    MPI_Free_mem(data);
    MPI_Info_free(&info);
}

static void empty_without_a_datatype(void) {
    MPI_Status status;
    MPI_Sendrecv(NULL, 0, MPI_DATATYPE_NULL, right, 4, NULL, 0, MPI_DATATYPE_NULL, left, 4, WORLD, &status);
    CHECK(status.MPI_SOURCE == left && count_of(&status, MPI_INT) == 0);
}

int main(void) {
    begin(MPI_THREAD_SINGLE);
    RUN(modes);
    RUN(buffer_of_a_communicator);
    RUN(sendrecv);
    RUN(probes);
    RUN(null_process);
    RUN(empty_without_a_datatype);
    RUN(allocated_memory);
    return MPI_Finalize();
}
