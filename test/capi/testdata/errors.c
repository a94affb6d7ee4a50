#include "check.h"

#include <setjmp.h>

static void info_before_init(void) {
    MPI_Info info, copy;
    char key[MPI_MAX_INFO_KEY], value[4] = "???";
    int count, found, length = 0;
    MPI_Info_create(&info);
    MPI_Info_set(info, "first", "1");
    MPI_Info_set(info, "second", "a long value");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(copy, "first");
    MPI_Info_get_nkeys(info, &count);
    MPI_Info_get_nthkey(copy, 0, key);
    CHECK(count == 2 && strcmp(key, "second") == 0);
    MPI_Info_get_string(info, key, &length, value, &found);
    CHECK(found && length == 13 && strcmp(value, "???") == 0);
    length = sizeof value;
    MPI_Info_get_string(info, key, &length, value, &found);
    CHECK(length == 13 && strcmp(value, "a l") == 0);
    MPI_Info_get_valuelen(copy, "first", &length, &found);
    CHECK(!found);
    MPI_Info_free(&info);
    MPI_Info_free(&copy);
    CHECK(info == MPI_INFO_NULL);
}

static void classes(void) {
    int value = 0;
    MPI_Comm world = WORLD;
    MPI_Datatype uncommitted;
    MPI_Group group, made;
    MPI_Type_vector(2, 1, 2, MPI_CHAR, &uncommitted);
    MPI_Comm_group(WORLD, &group);
    FAILS(MPI_ERR_RANK, MPI_Send(&value, 1, MPI_INT, size, 0, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Send(&value, -1, MPI_INT, 0, 0, WORLD));
    FAILS(MPI_ERR_TAG, MPI_Send(&value, 1, MPI_INT, 0, -7, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Send(&value, 1, MPI_DATATYPE_NULL, 0, 0, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Send(&value, 1, uncommitted, 0, 0, WORLD));
    FAILS(MPI_ERR_COMM, MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
    FAILS(MPI_ERR_COMM, MPI_Comm_free(&world));
    FAILS(MPI_ERR_ROOT, MPI_Bcast(&value, 1, MPI_INT, size, WORLD));
    FAILS(MPI_ERR_OP, MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_FLOAT, MPI_BAND, WORLD));
    FAILS(MPI_ERR_RANK, MPI_Group_incl(group, 1, &size, &made));
    FAILS(MPI_ERR_TOPOLOGY, MPI_Cartdim_get(WORLD, &value));
    FAILS(MPI_ERR_KEYVAL, MPI_Comm_set_attr(WORLD, MPI_KEYVAL_INVALID, NULL));
    FAILS(MPI_ERR_ARG, MPI_Comm_rank(WORLD, NULL));
    MPI_Group_free(&group);
    MPI_Type_free(&uncommitted);
}

static void a_refused_collective_may_be_called_again(void) {
    int one = 1, sum = 0;
#ifndef OPEN_MPI /* whose programs may alias a block */
    if (rank == 0) FAILS(MPI_ERR_BUFFER, MPI_Reduce(&one, &one, 1, MPI_INT, MPI_SUM, 0, WORLD));
#endif
    if (rank == 1) FAILS(MPI_ERR_TYPE, MPI_Reduce(&one, &sum, 1, MPI_DATATYPE_NULL, MPI_SUM, 0, WORLD));
#ifndef OPEN_MPI
    FAILS(MPI_ERR_BUFFER, MPI_Exscan(&one, &one, 1, MPI_INT, MPI_SUM, WORLD));
#endif
    CHECK(MPI_Reduce(&one, &sum, 1, MPI_INT, MPI_SUM, 0, WORLD) == MPI_SUCCESS && (rank != 0 || sum == size));
}

static void overlapping_blocks_pass(void) {
    int seven = 7, got = 0;
    CHECK(MPI_Allgatherv(&seven, 1, MPI_INT, &got, (int[]){1, 1, 1, 1}, (int[RANKS]){0}, MPI_INT, WORLD) == MPI_SUCCESS && got == 7);
}

static void truncation(void) {
    int out[2] = {0}, in[2];
    MPI_Request requests[2];
    MPI_Status statuses[2];
    for (int tag = 0; tag < 3; tag++) MPI_Send(out, 2, MPI_INT, right, tag, WORLD);
    FAILS(MPI_ERR_TRUNCATE, MPI_Recv(in, 1, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE));
    MPI_Irecv(out, 2, MPI_INT, left, 1, WORLD, &requests[0]);
    MPI_Irecv(in, 1, MPI_INT, left, 2, WORLD, &requests[1]);
    FAILS(MPI_ERR_IN_STATUS, MPI_Waitall(2, requests, statuses));
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && class_of(statuses[1].MPI_ERROR) == MPI_ERR_TRUNCATE);
}

static MPI_Comm seen_comm;
static int seen_class;
static jmp_buf *escape;

static void note(MPI_Comm *comm, int *code, ...) {
    seen_comm = *comm, seen_class = class_of(*code);
    if (escape) longjmp(*escape, 1);
}

static void own_handler(void) {
    MPI_Comm parent, child;
    MPI_Errhandler handler, inherited;
    MPI_Request request;
    int pair[2] = {0};
    MPI_Comm_dup(WORLD, &parent);
    MPI_Comm_create_errhandler(note, &handler);
    MPI_Comm_set_errhandler(parent, handler);
    MPI_Comm_split(parent, 0, 0, &child);
    MPI_Comm_get_errhandler(child, &inherited);
    CHECK(inherited == handler);
    MPI_Errhandler_free(&inherited);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&parent);
    MPI_Send(NULL, 0, MPI_INT, size, 0, child);
    CHECK(seen_comm == child && seen_class == MPI_ERR_RANK);
    CHECK(MPI_Comm_call_errhandler(child, MPI_ERR_OTHER) == MPI_SUCCESS && seen_class == MPI_ERR_OTHER);
    MPI_Irecv(pair, 1, MPI_INT, left, 0, child, &request);
    MPI_Send((int[]){1, 2}, 2, MPI_INT, right, 0, child);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(seen_comm == child && seen_class == MPI_ERR_TRUNCATE);

    jmp_buf here;
    escape = &here;
    if (setjmp(here) == 0) CHECK((MPI_Send(NULL, 0, MPI_INT, 0, -9, child), 0));
    CHECK(seen_class == MPI_ERR_TAG);
    MPI_Comm_free(&child);
}

static void own_codes(void) {
    char text[MPI_MAX_ERROR_STRING];
    int class, code, length, found, *last;
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "out of cheese");
    MPI_Error_string(code, text, &length);
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK(class_of(code) == class && strcmp(text, "out of cheese") == 0 && length == 13 && found && *last >= class);
    CHECK(MPI_Remove_error_string(code) == MPI_SUCCESS && MPI_Remove_error_code(code) == MPI_SUCCESS);
    CHECK(MPI_Remove_error_class(class) == MPI_SUCCESS);
}

static void errors_without_an_object(void) {
    MPI_Errhandler handler;
    MPI_Datatype type;
    MPI_Comm_create_errhandler(note, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Type_contiguous(-1, MPI_INT, &type);
    CHECK(seen_comm == WORLD && seen_class == MPI_ERR_COUNT);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Type_contiguous(-1, MPI_INT, &type);
    CHECK(seen_comm == MPI_COMM_SELF);
    MPI_Errhandler_free(&handler);
}

static int environment_keys(void) {
    MPI_Info info;
    int count;
    MPI_Info_create_env(0, NULL, &info);
    MPI_Info_get_nkeys(info, &count);
    MPI_Info_free(&info);
    return count;
}

/* An argument adds the steps on which MPICH 5 crashes. */
int main(int argc, char **argv) {
    (void)argv;
    info_before_init();
    int keys_before_init = environment_keys();
    begin(MPI_THREAD_SINGLE);
    CHECK(environment_keys() == keys_before_init);
    RUN(errors_without_an_object);
    return_errors();
    RUN(classes);
    if (argc > 1) RUN(a_refused_collective_may_be_called_again);
    RUN(overlapping_blocks_pass);
    RUN(truncation);
    RUN(own_handler);
    RUN(own_codes);
    return MPI_Finalize();
}
