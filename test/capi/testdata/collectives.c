#include "check.h"

#include <complex.h>

enum { BLOCKING, IMMEDIATE, PERSISTENT } form;

/* Runs a collective in the current form. */
#define DO(Name, name, suffix, ...)                                                      \
    do {                                                                                 \
        MPI_Request request = MPI_REQUEST_NULL;                                          \
        if (form == BLOCKING) MPI_##Name##suffix(__VA_ARGS__);                           \
        if (form == IMMEDIATE) MPI_I##name##suffix(__VA_ARGS__, &request);               \
        if (form == PERSISTENT) MPI_##Name##_init##suffix(__VA_ARGS__, MPI_INFO_NULL, &request), MPI_Start(&request); \
        MPI_Wait(&request, MPI_STATUS_IGNORE);                                           \
        if (form == PERSISTENT) MPI_Request_free(&request);                              \
    } while (0)

static const int counts[] = {1, 0, 2, 1}, offsets[] = {3, 0, 1, 0};
static const MPI_Count large_counts[] = {1, 0, 2, 1};
static const MPI_Aint large_offsets[] = {3, 0, 1, 0};

static void rooted(void) {
    int mine[2] = {10 * rank, 10 * rank + 1}, all[4] = {0}, one = rank, root = rank == 2;
    DO(Barrier, barrier, , WORLD);
    DO(Bcast, bcast, , &one, 1, MPI_INT, 3, WORLD);
    CHECK(one == 3);
    DO(Gather, gather, , mine, 1, MPI_INT, root ? all : NULL, root ? 1 : -1, root ? MPI_INT : MPI_DATATYPE_NULL, 2, WORLD);
    DO(Scatter, scatter, _c, all, 1, MPI_INT, root ? MPI_IN_PLACE : &one, 1, MPI_INT, 2, WORLD);
    CHECK(one == (root ? 3 : 10 * rank));
    DO(Gatherv, gatherv, , mine, counts[rank], MPI_INT, all, root ? counts : NULL, root ? offsets : NULL, MPI_INT, 2, WORLD);
    if (root) CHECK_INTS(all, 30, 20, 21, 0);
    mine[0] = -1;
    DO(Scatterv, scatterv, _c, all, large_counts, large_offsets, MPI_INT, mine, counts[rank], MPI_INT, 2, WORLD);
    CHECK(mine[0] == (rank == 1 ? -1 : 10 * rank));
}

static void among_all(void) {
    int out[4], in[4], ones[] = {1, 1, 1, 1}, reversed[] = {3, 2, 1, 0}, bytes[] = {0, 4, 8, 12};
    MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT, MPI_INT};
    for (int i = 0; i < 4; i++) out[i] = 10 * rank + i;
    in[rank] = rank + 5;
    DO(Allgather, allgather, , MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_INT, WORLD);
    CHECK_INTS(in, 5, 6, 7, 8);
    DO(Allgatherv, allgatherv, _c, out, counts[rank], MPI_INT, in, large_counts, large_offsets, MPI_INT, WORLD);
    CHECK_INTS(in, 30, 20, 21, 0);
    DO(Alltoall, alltoall, , out, 1, MPI_INT, in, 1, MPI_INT, WORLD);
    CHECK_INTS(in, rank, 10 + rank, 20 + rank, 30 + rank);
    DO(Alltoallw, alltoallw, , MPI_IN_PLACE, NULL, NULL, NULL, in, ones, bytes, types, WORLD);
    CHECK(memcmp(in, out, sizeof out) == 0);
    DO(Alltoallv, alltoallv, , out, ones, reversed, MPI_INT, in, ones, reversed, MPI_INT, WORLD);
    CHECK_INTS(in, 33 - rank, 23 - rank, 13 - rank, 3 - rank);
}

static void reductions(void) {
    int out[4] = {rank, 1, 2, 3}, in[4] = {0}, mine = rank + 1;
    DO(Reduce, reduce, , out, rank == 1 ? in : NULL, 2, MPI_INT, MPI_SUM, 1, WORLD);
    if (rank == 1) CHECK_INTS(in, 6, 4);
    DO(Scan, scan, , &mine, in, 1, MPI_INT, MPI_PROD, WORLD);
    CHECK(in[0] == ((int[]){1, 2, 6, 24})[rank]);
    DO(Exscan, exscan, _c, &mine, in, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(rank == 0 || in[0] == rank * (rank + 1) / 2);
    DO(Reduce_scatter_block, reduce_scatter_block, , out, in, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(in[0] == (rank == 0 ? 6 : 4 * rank));
    DO(Reduce_scatter, reduce_scatter, , out, rank == 1 ? NULL : in, counts, MPI_INT, MPI_SUM, WORLD);
    CHECK(rank == 1 || in[0] == ((int[]){6, 0, 4, 12})[rank]);

    long double fine = 1 + 0x1p-60L;
    double complex turn = I;
    struct { double value; int rank; } best = {rank == 2 ? -1 : rank, rank};
    DO(Allreduce, allreduce, , MPI_IN_PLACE, &fine, 1, MPI_LONG_DOUBLE, MPI_SUM, WORLD);
    DO(Allreduce, allreduce, , MPI_IN_PLACE, &turn, 1, MPI_C_DOUBLE_COMPLEX, MPI_PROD, WORLD);
    DO(Allreduce, allreduce, _c, MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MINLOC, WORLD);
    CHECK(fine == 4 + 0x1p-58L && turn == 1 && best.value == -1 && best.rank == 2);
}

static MPI_Datatype digits; /* a number and ten to the power of its length */

static void concatenate(void *in, void *inout, MPI_Count *count, MPI_Datatype *type) {
    int *a = in, *b = inout, bytes;
    MPI_Type_size(*type, &bytes);
    CHECK(*type == digits && bytes == 2 * sizeof(int));
    for (MPI_Count i = 0; i < *count; i++, a += 2, b += 2) b[0] += a[0] * b[1], b[1] *= a[1];
}

static void concatenate_int(void *in, void *inout, int *count, MPI_Datatype *type) {
    concatenate(in, inout, &(MPI_Count){*count}, type);
}

static void own_operators(void) {
    MPI_Op ops[2];
    MPI_Type_contiguous(2, MPI_INT, &digits);
    MPI_Type_commit(&digits);
    MPI_Op_create(concatenate_int, 0, &ops[0]);
    MPI_Op_create_c(concatenate, 0, &ops[1]);
    for (int i = 0; i < 2; i++) {
        int out[] = {rank + 1, 10}, in[2], commutative;
        DO(Allreduce, allreduce, , out, in, 1, digits, ops[i], WORLD);
        MPI_Reduce_local(out, in, 1, digits, ops[i]);
        MPI_Op_commutative(ops[i], &commutative);
        CHECK(in[0] == (rank + 1) * 10000 + 1234 && !commutative);
        MPI_Op_free(&ops[i]);
    }
    MPI_Type_free(&digits);
}

static void neighbors(void) {
    MPI_Comm ring;
    int out[] = {10 * rank, 10 * rank + 1}, in[2], ones[] = {1, 1}, swapped[] = {1, 0};
    MPI_Aint bytes[] = {0, sizeof(int)};
    MPI_Datatype types[] = {MPI_INT, MPI_INT};
    MPI_Cart_create(WORLD, 1, &size, ones, 0, &ring);
    DO(Neighbor_allgather, neighbor_allgather, , &rank, 1, MPI_INT, in, 1, MPI_INT, ring);
    CHECK_INTS(in, left, right);
    DO(Neighbor_allgatherv, neighbor_allgatherv, , &rank, 1, MPI_INT, in, ones, swapped, MPI_INT, ring);
    CHECK_INTS(in, right, left);
    DO(Neighbor_alltoall, neighbor_alltoall, , out, 1, MPI_INT, in, 1, MPI_INT, ring);
    CHECK_INTS(in, 10 * left + 1, 10 * right);
    DO(Neighbor_alltoallv, neighbor_alltoallv, , out, ones, swapped, MPI_INT, in, ones, swapped, MPI_INT, ring);
    CHECK_INTS(in, 10 * right + 1, 10 * left);
    DO(Neighbor_alltoallw, neighbor_alltoallw, , out, ones, bytes, types, in, ones, bytes, types, ring);
    CHECK_INTS(in, 10 * left + 1, 10 * right);
    MPI_Comm_free(&ring);
}

static void between_groups(void) {
    MPI_Comm side, inter;
    int low = rank < 1, in[3] = {0}, mine = rank + 1; /* groups of one and three */
    MPI_Comm_split(WORLD, low, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, low ? 1 : 0, 7, &inter);
    DO(Gatherv, gatherv, , &mine, 1, MPI_INT, in, ((int[]){1, 1, 1}), ((int[]){2, 1, 0}), MPI_INT, low ? MPI_ROOT : 0, inter);
    if (low) CHECK_INTS(in, 4, 3, 2);
    DO(Reduce, reduce, , &mine, in, 1, MPI_INT, MPI_SUM, low ? 1 : rank == 2 ? MPI_ROOT : MPI_PROC_NULL, inter);
    CHECK(low || in[0] == (rank == 2));
    DO(Allreduce, allreduce, , &mine, in, 1, MPI_INT, MPI_SUM, inter);
    CHECK(in[0] == (low ? 9 : 1));
    MPI_Comm_free(&inter);
    MPI_Comm_free(&side);
}

int main(void) {
    begin(MPI_THREAD_SINGLE);
    for (form = BLOCKING; form <= PERSISTENT; form++) {
        RUN(rooted);
        RUN(among_all);
        RUN(reductions);
        RUN(own_operators);
        RUN(neighbors);
        RUN(between_groups);
    }
    return MPI_Finalize();
}
