/* A function of the program runs on the program's own thread, and on any datatype. */
#include "check.h"

#include <pthread.h>
#include <unistd.h>

static pthread_t caller;
static __thread int factor;

static void scaled_sum(void *in, void *inout, int *count, MPI_Datatype *type) {
    int bytes;
    MPI_Aint lower, extent;
    CHECK(pthread_equal(pthread_self(), caller));
    MPI_Type_size(*type, &bytes), MPI_Type_get_extent(*type, &lower, &extent);
    CHECK(bytes == sizeof(int) && extent == sizeof(int));
    for (int i = 0; i < *count; i++) ((int *)inout)[i] += factor * ((int *)in)[i];
}

/* Each rank in turn stays away while the others' parts arrive, and has receives posted meanwhile. */
static void reduce_while_away(int how) {
    enum { RECEIVES = 8 };
    MPI_Op op;
    MPI_Op_create(scaled_sum, 1, &op);
    for (int away = 0; away < size; away++) {
        int one = 1, sum = 0, done = 0, in[RECEIVES];
        MPI_Request reduction, receives[RECEIVES];
        if (how == 2) {
            MPI_Allreduce_init(&one, &sum, 1, MPI_INT, op, WORLD, MPI_INFO_NULL, &reduction);
            MPI_Start(&reduction);
        } else {
            MPI_Iallreduce(&one, &sum, 1, MPI_INT, op, WORLD, &reduction);
        }
        for (int i = 0; i < RECEIVES; i++) MPI_Irecv(&in[i], 1, MPI_INT, left, i, WORLD, &receives[i]);
        usleep(rank == away ? 50000 : 10000);
        while (how == 1 && !done) MPI_Test(&reduction, &done, MPI_STATUS_IGNORE);
        MPI_Wait(&reduction, MPI_STATUS_IGNORE);
        CHECK(sum == size);
        if (how == 2) MPI_Request_free(&reduction);
        for (int i = 0; i < RECEIVES; i++) MPI_Send(&i, 1, MPI_INT, right, i, WORLD);
        MPI_Waitall(RECEIVES, receives, MPI_STATUSES_IGNORE);
        CHECK_INTS(in, 0, 1, 2, 3, 4, 5, 6, 7);
    }
    MPI_Op_free(&op);
}

static void waited_for(void) { reduce_while_away(0); }
static void tested(void) { reduce_while_away(1); }
static void persistent(void) { reduce_while_away(2); }

/* Rank 0 sleeps in a receive that only the end of the reduction elsewhere brings about. */
static void advanced_by_another_wait(void) {
    int one = 1, sum = 0;
    MPI_Op op;
    MPI_Request reduction;
    MPI_Op_create(scaled_sum, 1, &op);
    if (rank == 1) usleep(300000);
    MPI_Iallreduce(&one, &sum, 1, MPI_INT, op, WORLD, &reduction);
    if (rank == 0) MPI_Recv(NULL, 0, MPI_INT, size - 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&reduction, MPI_STATUS_IGNORE);
    if (rank == size - 1) MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    CHECK(sum == size);
    MPI_Op_free(&op);
}

static MPI_Aint places[3];

static void sum_at_places(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(*count == 1 && *type != MPI_DATATYPE_NULL);
    for (int i = 0; i < 3; i++) *(int *)((uintptr_t)inout + places[i]) += *(int *)((uintptr_t)in + places[i]);
}

static void reduce_at(int *all[3]) {
    int unused;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Request request;
    for (int i = 0; i < 3; i++) MPI_Get_address(all[i], &places[i]);
    MPI_Type_create_hindexed_block(3, 1, places, MPI_INT, &type), MPI_Type_commit(&type);
    MPI_Op_create(sum_at_places, 1, &op);
    for (int call = 0; call < 100; call++) {
        for (int i = 0; i < 3; i++) *all[i] = i + 1;
        int terms = call % 4 == 2 ? rank + 1 : call % 4 == 1 && rank ? 1 : size;
        if (call % 4 == 0) MPI_Allreduce(MPI_IN_PLACE, MPI_BOTTOM, 1, type, op, WORLD);
        if (call % 4 == 1) MPI_Reduce(rank ? MPI_BOTTOM : MPI_IN_PLACE, rank ? &unused : MPI_BOTTOM, 1, type, op, 0, WORLD);
        if (call % 4 == 2) MPI_Scan(MPI_IN_PLACE, MPI_BOTTOM, 1, type, op, WORLD);
        if (call % 4 == 3) MPI_Iallreduce(MPI_IN_PLACE, MPI_BOTTOM, 1, type, op, WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < 3; i++) CHECK(*all[i] == terms * (i + 1));
    }
    MPI_Op_free(&op), MPI_Type_free(&type);
}

/* Memory for the types' extents, or from address 0 to their data, is not to be had. */
static void scattered_over_the_address_space(void) {
    static int global;
    int local[3], *allocated = malloc(3 * sizeof *allocated), *large = malloc(1 << 20);
    reduce_at((int *[]){&global, local, allocated});
    reduce_at((int *[]){local, large, local + 2});
    reduce_at((int *[]){allocated, allocated + 1, allocated + 2});
    reduce_at((int *[]){local, local + 1, local + 2});
    free(allocated), free(large);
}

/* An argument asks for MPI_THREAD_MULTIPLE. */
int main(int argc, char **argv) {
    begin(argc > 1 && argv[1][0] ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    caller = pthread_self(), factor = 1;
    RUN(waited_for);
    RUN(tested);
    RUN(persistent);
    RUN(advanced_by_another_wait);
    RUN(scattered_over_the_address_space);
    return MPI_Finalize();
}
