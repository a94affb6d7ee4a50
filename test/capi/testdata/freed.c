/* Uses copies of handles that have been freed, on one rank. */
#include "check.h"

static MPI_Datatype ints(int count) {
    MPI_Datatype type;
    MPI_Type_contiguous(count, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static void free_copy(MPI_Datatype type) { CHECK(MPI_Type_free(&type) == MPI_SUCCESS && type == MPI_DATATYPE_NULL); }

/* Returns -1 for a handle that has ended. */
static int ints_in(MPI_Datatype type) {
    int bytes;
    return MPI_Type_size(type, &bytes) == MPI_SUCCESS ? bytes / (int)sizeof(int) : -1;
}

static void a_part_lasts_as_long_as_the_whole(void) {
    MPI_Datatype part = ints(2), middle, whole;
    MPI_Type_dup(part, &middle);
    MPI_Type_vector(3, 1, 2, middle, &whole);
    free_copy(part), free_copy(middle);
    for (int i = 10; i < 200; i++) free_copy(ints(i));
    CHECK(ints_in(part) == 2 && ints_in(middle) == 2);
    FAILS(MPI_ERR_TYPE, MPI_Type_free(&part));
    free_copy(whole), ints(7);
    CHECK(ints_in(part) == -1 && ints_in(middle) == -1 && ints_in(whole) == -1);
}

static void a_type_lasts_until_its_meaning_is_in_doubt(void) {
    int got[2];
    MPI_Request request;
    MPI_Datatype first = ints(2);
    MPI_Irecv(got, 1, first, 0, 0, WORLD, &request);
    free_copy(first);
    CHECK(MPI_Send((int[]){5, 6}, 1, first, 0, 0, WORLD) == MPI_SUCCESS);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_INTS(got, 5, 6);
    MPI_Datatype alike = ints(2);
    CHECK(ints_in(first) == 2);
    free_copy(alike), ints(3);
    CHECK(ints_in(first) == -1 && ints_in(alike) == -1);
}

static void few_unused_types_linger(void) {
    MPI_Datatype types[200];
    for (int i = 0; i < 200; i++) types[i] = ints(1);
    for (int i = 0; i < 200; i++) free_copy(types[i]);
    CHECK(ints_in(types[0]) == -1 && ints_in(types[199]) == 1);
}

static void a_communicators_group_lasts(void) {
    int n = 0;
    MPI_Group all, chosen, copy;
    MPI_Comm_group(WORLD, &all);
    copy = all, MPI_Group_free(&copy);
    CHECK(MPI_Group_incl(all, 1, &n, &chosen) == MPI_SUCCESS);
    copy = chosen, MPI_Group_free(&copy);
    FAILS(MPI_ERR_GROUP, MPI_Group_size(chosen, &n));
    CHECK(MPI_Group_free(&all) == MPI_SUCCESS && all == MPI_GROUP_NULL);
}

/* An argument leaves errors fatal. */
int main(int argc, char **argv) {
    begin(MPI_THREAD_SINGLE);
    if (argc == 1 || !*argv[1]) return_errors();
    RUN(a_part_lasts_as_long_as_the_whole);
    RUN(a_type_lasts_until_its_meaning_is_in_doubt);
    RUN(few_unused_types_linger);
    RUN(a_communicators_group_lasts);
    return MPI_Finalize();
}
