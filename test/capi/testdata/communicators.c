#include "check.h"

static MPI_Group everyone;

/* Returns the world ranks of a group's members as decimal digits after a 9, and frees the group. */
static int members(MPI_Group group) {
    int n, number = 9;
    MPI_Group_size(group, &n);
    for (int i = 0, translated; i < n; i++) {
        MPI_Group_translate_ranks(group, 1, &i, everyone, &translated);
        number = 10 * number + translated;
    }
    MPI_Group_free(&group);
    return number;
}

static int members_of(MPI_Comm comm) {
    MPI_Group group;
    if (comm == MPI_COMM_NULL) return 0;
    MPI_Comm_group(comm, &group);
    MPI_Comm_free(&comm);
    return members(group);
}

static void groups(void) {
    MPI_Group a, b, made;
    int place, relation, null = MPI_PROC_NULL;
    MPI_Group_incl(everyone, 2, (int[]){3, 1}, &a);
    MPI_Group_range_excl(everyone, 1, (int[][3]){{3, 2, -1}}, &b);
    MPI_Group_rank(a, &place);
    CHECK(place == (rank == 3 ? 0 : rank == 1 ? 1 : MPI_UNDEFINED));
    MPI_Group_translate_ranks(a, 1, &null, b, &place);
    MPI_Group_compare(a, b, &relation);
    CHECK(place == MPI_PROC_NULL && relation == MPI_UNEQUAL);
    CHECK((MPI_Group_union(a, b, &made), members(made)) == 9310);
    CHECK((MPI_Group_intersection(a, b, &made), members(made)) == 91);
    CHECK((MPI_Group_difference(a, everyone, &made), made) == MPI_GROUP_EMPTY && members(made) == 9);
    CHECK((MPI_Group_excl(everyone, 1, (int[]){2}, &made), members(made)) == 9013);
    CHECK((MPI_Group_range_incl(everyone, 1, (int[][3]){{0, 3, 2}}, &made), members(made)) == 902);
    CHECK(members(a) == 931 && members(b) == 901);
}

static void constructors(void) {
    MPI_Comm made;
    MPI_Group odd;
    MPI_Request request;
    char name[MPI_MAX_OBJECT_NAME];
    int relation, length, place;
    MPI_Comm_idup(WORLD, &made, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_compare(WORLD, made, &relation);
    MPI_Comm_get_name(WORLD, name, &length);
    CHECK(relation == MPI_CONGRUENT && strcmp(name, "MPI_COMM_WORLD") == 0);
    MPI_Comm_set_name(made, "copy");
    MPI_Comm_get_name(made, name, &length);
    CHECK(length == 4 && MPI_Comm_fromint(MPI_Comm_toint(made)) == made && members_of(made) == 90123);
    MPI_Comm_split(WORLD, rank == 0 ? MPI_UNDEFINED : 1, -rank, &made);
    if (rank != 0) CHECK((MPI_Comm_rank(made, &place), place) == 3 - rank);
    CHECK(members_of(made) == (rank == 0 ? 0 : 9321));
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made);
    CHECK(members_of(made) == 90123);
    MPI_Group_incl(everyone, 2, (int[]){3, 1}, &odd);
    MPI_Comm_create(WORLD, odd, &made);
    CHECK(members_of(made) == (rank % 2 ? 931 : 0));
    if (rank % 2) {
        CHECK((MPI_Comm_create_group(WORLD, odd, 5, &made), members_of(made)) == 931);
        CHECK((MPI_Comm_create_from_group(odd, "odd", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made), members_of(made)) == 931);
    }
    MPI_Group_free(&odd);
}

static void intercommunicators(void) {
    MPI_Comm side, inter, merged;
    MPI_Group remote;
    int flag, remote_size;
    MPI_Comm_split(WORLD, rank % 2, 0, &side);
    MPI_Intercomm_create(side, 0, rank < 2 ? WORLD : MPI_COMM_NULL, 1 - rank % 2, 3, &inter);
    MPI_Comm_test_inter(inter, &flag);
    MPI_Comm_remote_size(inter, &remote_size);
    MPI_Comm_remote_group(inter, &remote);
    CHECK(flag && remote_size == 2 && members(remote) == (rank % 2 ? 902 : 913));
    MPI_Intercomm_merge(inter, rank % 2 == 0, &merged);
    CHECK(members_of(merged) == 91302);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

static void grid(void) {
    MPI_Comm comm, row;
    int dims[2] = {0}, periods[2], coords[2], kind, source, destination;
    MPI_Dims_create(size, 2, dims);
    MPI_Cart_create(WORLD, 2, dims, (int[]){0, 1}, 0, &comm);
    MPI_Topo_test(comm, &kind);
    MPI_Cart_get(comm, 2, dims, periods, coords);
    CHECK(kind == MPI_CART);
    CHECK_INTS(dims, 2, 2);
    CHECK_INTS(periods, 0, 1);
    CHECK_INTS(coords, rank / 2, rank % 2);
    MPI_Cart_rank(comm, (int[]){1, -1}, &source);
    CHECK(source == 3);
    MPI_Cart_shift(comm, 0, 1, &source, &destination);
    CHECK(source == (rank < 2 ? MPI_PROC_NULL : rank - 2) && destination == (rank < 2 ? rank + 2 : MPI_PROC_NULL));
    MPI_Cart_sub(comm, (int[]){0, 1}, &row);
    CHECK(members_of(row) == (rank < 2 ? 901 : 923));
    MPI_Comm_free(&comm);
}

static void graphs(void) {
    MPI_Comm comm;
    int nodes, edges, list[6], in, out, weighted, source, source_weight, destination, destination_weight;
    MPI_Graph_create(WORLD, 4, (int[]){3, 4, 5, 6}, (int[]){1, 2, 3, 0, 0, 0}, 0, &comm);
    MPI_Graphdims_get(comm, &nodes, &edges);
    MPI_Graph_neighbors(comm, 0, 6, list);
    CHECK(nodes == 4 && edges == 6);
    CHECK_INTS(list, 1, 2, 3);
    MPI_Comm_free(&comm);
    MPI_Dist_graph_create(WORLD, 1, &left, (int[]){1}, &rank, (int[]){rank + 10}, MPI_INFO_NULL, 0, &comm);
    MPI_Dist_graph_neighbors(comm, 1, &source, &source_weight, 1, &destination, &destination_weight);
    CHECK(source == left && source_weight == rank + 10 && destination == right && destination_weight == right + 10);
    MPI_Comm_free(&comm);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &left, MPI_UNWEIGHTED, 1, &right, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comm);
    MPI_Dist_graph_neighbors_count(comm, &in, &out, &weighted);
    CHECK(in == 1 && out == 1 && !weighted);
    MPI_Comm_free(&comm);
}

static intptr_t deleted;

static int copy_plus_one(MPI_Comm comm, int key, void *state, void *in, void *out, int *keep) {
    CHECK(comm == WORLD && key != MPI_KEYVAL_INVALID && state == &deleted);
    *(intptr_t *)out = (intptr_t)in + 1;
    *keep = 1;
    return MPI_SUCCESS;
}

static int note_deletion(MPI_Comm comm, int key, void *value, void *state) {
    int its_size;
    (void)key;
    *(intptr_t *)state += (intptr_t)value;
    return MPI_Comm_size(comm, &its_size);
}

static void attributes(void) {
    MPI_Comm copy;
    MPI_Datatype type;
    int key, plain, found, *bound;
    void *value;
    MPI_Comm_get_attr(WORLD, MPI_APPNUM, &bound, &found);
    CHECK(found && *bound == 0);
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &bound, &found);
    CHECK(found && *bound >= 32767);
    MPI_Sendrecv(NULL, 0, MPI_INT, right, *bound, NULL, 0, MPI_INT, left, *bound, WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_create_keyval(copy_plus_one, note_deletion, &key, &deleted);
    MPI_Keyval_create(MPI_NULL_COPY_FN, MPI_NULL_DELETE_FN, &plain, NULL);
    MPI_Comm_set_attr(WORLD, key, (void *)10);
    MPI_Attr_put(WORLD, plain, &plain);
    MPI_Comm_dup(WORLD, &copy);
    CHECK((MPI_Comm_get_attr(copy, key, &value, &found), found) && value == (void *)11);
    CHECK((MPI_Attr_get(copy, plain, &value, &found), !found));
    MPI_Comm_delete_attr(WORLD, key);
    MPI_Comm_free_keyval(&key);
    CHECK(deleted == 10 && key == MPI_KEYVAL_INVALID);
    MPI_Comm_free(&copy);
    CHECK(deleted == 21);

    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
    MPI_Type_set_attr(MPI_INT, key, &key);
    MPI_Type_dup(MPI_INT, &type);
    CHECK((MPI_Type_get_attr(type, key, &value, &found), found) && value == &key);
    MPI_Type_free(&type);
    MPI_Type_delete_attr(MPI_INT, key);
    MPI_Type_free_keyval(&key);
}

static int at_finalize(MPI_Comm comm, int key, void *value, void *state) {
    int finalized;
    (void)comm, (void)key, (void)state;
    MPI_Finalized(&finalized);
    *(int *)value = !finalized;
    return MPI_Barrier(WORLD);
}

int main(void) {
    int key, called = 0, finalized;
    begin(MPI_THREAD_SINGLE);
    MPI_Comm_group(WORLD, &everyone);
    RUN(groups);
    RUN(constructors);
    RUN(intercommunicators);
    RUN(grid);
    RUN(graphs);
    RUN(attributes);
    MPI_Group_free(&everyone);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &called);
    MPI_Finalize();
    MPI_Finalized(&finalized);
    CHECK(called && finalized);
}
