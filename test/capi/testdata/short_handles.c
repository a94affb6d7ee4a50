/* What the front ends of other ABIs and of Fortran rely on, on two ranks. A short
 * handle is the low half of a whole one. */
#include "check.h"

#define SHORT(handle) ((__typeof__(handle))(uintptr_t)(uint32_t)(uintptr_t)(handle))
#define SHORTEN(variable) (variable = SHORT(variable))

static MPI_Comm short_duplicate(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    CHECK(SHORT(comm) != comm && MPI_Comm_fromint(MPI_Comm_toint(SHORT(comm))) == comm);
    return SHORT(comm);
}

static MPI_Datatype ints(int count) {
    MPI_Datatype type, given;
    MPI_Type_contiguous(count, MPI_INT, &type);
    given = SHORT(type);
    MPI_Type_commit(&given);
    CHECK(given == SHORT(type));
    return given;
}

static void messages(void) {
    enum { N = 200 };
    MPI_Comm comm = short_duplicate();
    MPI_Request requests[2 * N], persistent, given;
    MPI_Message message;
    int in[N], out[N], answer;
    MPI_Comm_size(comm, &answer);
    CHECK(answer == size);
    for (int i = 0; i < N; i++) MPI_Irecv(&in[i], 1, MPI_INT, left, i, comm, &requests[i]);
    for (int i = 0; i < N; i++) out[i] = i, MPI_Isend(&out[i], 1, MPI_INT, right, i, comm, &requests[N + i]);
    for (int i = 0; i < 2 * N; i++) SHORTEN(requests[i]);
    MPI_Waitany(2 * N, requests, &answer, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2 * N; i++) CHECK(requests[i] == SHORT(requests[i]) && (requests[i] == MPI_REQUEST_NULL) == (i == answer));
    MPI_Waitall(2 * N, requests, MPI_STATUSES_IGNORE);
    CHECK(memcmp(in, out, sizeof in) == 0 && requests[N] == MPI_REQUEST_NULL);

    MPI_Send_init(&rank, 1, MPI_INT, right, 0, comm, &persistent);
    given = SHORT(persistent);
    MPI_Start(&given);
    MPI_Mprobe(left, 0, comm, &message, MPI_STATUS_IGNORE);
    SHORTEN(message);
    MPI_Mrecv(in, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&given, MPI_STATUS_IGNORE);
    CHECK(in[0] == left && message == MPI_MESSAGE_NULL && given == SHORT(persistent));
    MPI_Request_free(&given);
    MPI_Comm_free(&comm);
    CHECK(given == MPI_REQUEST_NULL && comm == MPI_COMM_NULL);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    int bytes;
    MPI_Type_size(*type, &bytes);
    for (int i = 0; i < *count * bytes / 4; i++) ((int *)inout)[i] += ((int *)in)[i];
}

/* Enough types are made for their slots to be used again. */
static void operators(void) {
    MPI_Op op;
    MPI_Op_create(add, 1, &op);
    SHORTEN(op);
    for (int n = 1; n <= 8; n++) {
        MPI_Datatype type = ints(n);
        int values[8] = {1, 1, 1, 1, 1, 1, 1, 1};
        MPI_Allreduce(MPI_IN_PLACE, values, 1, type, op, WORLD);
        CHECK(values[n - 1] == size);
        MPI_Type_free(&type);
    }
    MPI_Op_free(&op);
}

static int refused(int code, int class, const char *words) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    return class_of(code) == class && strstr(text, words);
}

static void refusals(void) {
    MPI_Comm comm = short_duplicate(), whole = MPI_Comm_fromint(MPI_Comm_toint(comm)), copy = comm;
    MPI_Group group, twice;
    int answer;
    CHECK(refused(MPI_Type_size((MPI_Datatype)comm, &answer), MPI_ERR_TYPE, "is an MPI_Comm, where an MPI_Datatype is needed"));
    MPI_Comm_free(&comm);
    CHECK(refused(MPI_Comm_rank(copy, &answer), MPI_ERR_COMM, "has been freed"));
    CHECK(refused(MPI_Comm_rank((MPI_Comm)((char *)copy + 100000), &answer), MPI_ERR_COMM, "is not an MPI_Comm"));
    comm = short_duplicate();
    CHECK(comm == copy && refused(MPI_Comm_rank(whole, &answer), MPI_ERR_COMM, "has been freed"));
    MPI_Comm_free(&comm);

    /* A group that is freed in both forms is freed once. */
    for (int i = 0; i < 200; i++) {
        MPI_Comm_group(WORLD, &group);
        twice = SHORT(group);
        CHECK(MPI_Group_size(twice, &answer) == MPI_SUCCESS && answer == size);
        MPI_Group_free(&group), MPI_Group_free(&twice);
    }
}

/* No call looks at an array or variable of handles after it has returned. */
static void temporary_arrays(void) {
    MPI_Datatype types[2] = {ints(1), MPI_INT}, made = types[0];
    MPI_Request requests[3];
    MPI_Comm variable, comm;
    int out[2] = {rank, rank}, in[2][2] = {{-1, -1}, {-1, -1}}, counts[2] = {1, 1}, offsets[2] = {0, 4};
    MPI_Ialltoallw(out, counts, offsets, types, in[0], counts, offsets, types, WORLD, &requests[0]);
    MPI_Alltoallw_init(out, counts, offsets, types, in[1], counts, offsets, types, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Comm_idup(WORLD, &variable, &requests[2]);
    comm = variable, variable = NULL, types[0] = types[1] = NULL;
    MPI_Start(&requests[1]);
    CHECK(MPI_Waitall(3, requests, MPI_STATUSES_IGNORE) == MPI_SUCCESS && !variable && MPI_Comm_free(&comm) == MPI_SUCCESS);
    CHECK_INTS(in, 0, 1, 0, 1);
    MPI_Request_free(&requests[1]);
    MPI_Type_free(&made);
}

/* The messages are too long to leave before they are received. */
static void buffered_sends(void) {
    enum { N = 8, BYTES = 1 << 20, LEAST_OVERHEAD = 96 };
    static char buffer[N * (BYTES + LEAST_OVERHEAD)], data[BYTES];
    MPI_Buffer_attach(buffer, sizeof buffer);
    for (int i = 0; i < N; i++) CHECK(MPI_Bsend(data, BYTES, MPI_CHAR, right, 0, WORLD) == MPI_SUCCESS);
    MPI_Barrier(WORLD);
    for (int i = 0; i < N; i++) MPI_Recv(data, BYTES, MPI_CHAR, left, 0, WORLD, MPI_STATUS_IGNORE);
}

int main(void) {
    begin(MPI_THREAD_SINGLE);
    RUN(messages), RUN(operators);
    return_errors();
    RUN(refusals), RUN(temporary_arrays), RUN(buffered_sends);
    return MPI_Finalize();
}
