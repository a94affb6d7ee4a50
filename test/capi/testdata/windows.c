#include "check.h"

enum { LENGTH = 8, ROUNDS = 50 };

static MPI_Win win;
static int *mine;
static MPI_Aint starts[RANKS]; /* in bytes, which is the unit of every window here */

static MPI_Aint at(int target, int index) { return starts[target] + index * sizeof(int); }

/* Each step starts from zeros, outside any epoch. */
static void clear(void) {
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    memset(mine, 0, LENGTH * sizeof *mine);
    MPI_Win_unlock(rank, win);
    MPI_Barrier(WORLD);
}

static void fences(void) {
    int out[3] = {rank, 10, 20}, in[5];
    MPI_Datatype every_other;
    MPI_Type_vector(3, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Put(out, 3, MPI_INT, right, at(right, 1), 1, every_other, win);
    MPI_Put(out, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, win);
    MPI_Type_free(&every_other);
    MPI_Win_fence(0, win);
    CHECK_INTS(mine, 0, left, 0, 10, 0, 20, 0);
    MPI_Get(in, 5, MPI_INT, right, at(right, 1), 5, MPI_INT, win);
    MPI_Accumulate(&rank, 1, MPI_INT, 0, at(0, 7), 1, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_INTS(in, rank, 0, 10, 0, 20);
    CHECK(mine[7] == (rank == 0 ? 6 : 0));
}

static void post_and_start(void) {
    MPI_Group all, origins, targets;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &left, &origins);
    MPI_Group_incl(all, 1, &right, &targets);
    for (int done = 0, round = 1; round <= 2; round++) {
        MPI_Win_post(origins, 0, win);
        MPI_Win_start(targets, 0, win);
        MPI_Accumulate(&round, 1, MPI_INT, right, at(right, 0), 1, MPI_INT, MPI_REPLACE, win);
        MPI_Win_complete(win);
        if (round == 1) MPI_Win_wait(win);
        while (round == 2 && !done) MPI_Win_test(win, &done);
        CHECK(mine[0] == round);
    }
    MPI_Group_free(&all);
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
}

static void exclusive_locks(void) {
    int seen;
    for (int i = 0; i < 3; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Get(&seen, 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, win);
        MPI_Win_flush_local(0, win);
        seen++;
        MPI_Put(&seen, 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
    }
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    MPI_Get(&seen, 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
    CHECK(seen == 3 * RANKS);
}

static void atomics(void) {
    int one = 1, zero = 0, name = rank + 1, tickets[ROUNDS], holder, totals[2] = {0};
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < ROUNDS; i++) MPI_Fetch_and_op(&one, &tickets[i], MPI_INT, 1, at(1, 0), MPI_SUM, win);
    MPI_Compare_and_swap(&name, &zero, &holder, MPI_INT, 1, at(1, 1), win);
    MPI_Win_flush_all(win);
    MPI_Win_unlock_all(win);
    for (int i = 0; i < ROUNDS; i++) totals[0] += tickets[i];
    totals[1] = holder == 0;
    MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_INT, MPI_SUM, WORLD);
    CHECK_INTS(totals, RANKS * ROUNDS * (RANKS * ROUNDS - 1) / 2, 1);
}

static void requests(void) {
    int out[2] = {3, 4}, before[2], after[2];
    MPI_Request pending[2];
    MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
    MPI_Rput(out, 2, MPI_INT, right, at(right, 0), 2, MPI_INT, win, &pending[0]);
    MPI_Wait(&pending[0], MPI_STATUS_IGNORE);
    MPI_Win_flush(right, win);
    MPI_Raccumulate(out, 2, MPI_INT, right, at(right, 0), 2, MPI_INT, MPI_PROD, win, &pending[0]);
    MPI_Rget_accumulate(out, 2, MPI_INT, before, 2, MPI_INT, right, at(right, 0), 2, MPI_INT, MPI_SUM, win, &pending[1]);
    MPI_Waitall(2, pending, MPI_STATUSES_IGNORE);
    CHECK_INTS(before, 9, 16);
    MPI_Win_flush(right, win);
    MPI_Rget(after, 2, MPI_INT, right, at(right, 0), 2, MPI_INT, win, &pending[0]);
    MPI_Wait(&pending[0], MPI_STATUS_IGNORE);
    CHECK_INTS(after, 12, 20);
    MPI_Get_accumulate(NULL, 0, MPI_INT, before, 2, MPI_INT, right, at(right, 0), 2, MPI_INT, MPI_NO_OP, win);
    MPI_Win_unlock(right, win);
    CHECK_INTS(before, 12, 20);
}

static int handled;

static void count_error(MPI_Win *where, int *code, ...) { handled += *where == win && *code != MPI_SUCCESS; }

/* MPICH does not check all of these. */
static void refusals(void) {
    int out[2] = {1, 1};
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(count_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    handled = 0;
    FAILS(MPI_ERR_RMA_SYNC, MPI_Put(out, 1, MPI_INT, right, at(right, 0), 1, MPI_INT, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_unlock(right, win));
    MPI_Win_lock_all(0, win);
    FAILS(MPI_ERR_RANK, MPI_Put(out, 1, MPI_INT, RANKS, 0, 1, MPI_INT, win));
    /* Only its target knows the bounds of a dynamic window. */
    int code = MPI_Put(out, 2, MPI_INT, right, at(right, LENGTH - 1), 2, MPI_INT, win);
    FAILS(MPI_ERR_RMA_RANGE, code != MPI_SUCCESS ? code : MPI_Win_flush(right, win));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_free(&win));
    MPI_Win_unlock_all(win);
    MPI_Barrier(WORLD);
    CHECK(handled == 5);
    CHECK_INTS(mine, 0, 0, 0, 0, 0, 0, 0, 0);
}

static void exercise(int flavor, int strict) {
    int *reported, found;
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &reported, &found);
    CHECK(found && *reported == flavor);
    clear(), RUN(fences);
    clear(), RUN(post_and_start);
    clear(), RUN(exclusive_locks);
    clear(), RUN(atomics);
    clear(), RUN(requests);
    if (strict) clear(), RUN(refusals);
    MPI_Win_free(&win);
    CHECK(win == MPI_WIN_NULL);
}

/* Any argument adds the refusals. */
int main(int argc, char **argv) {
    int own[LENGTH], *theirs, unit, strict = argc > 1 && argv[1];
    MPI_Aint address, bytes;
    begin(MPI_THREAD_SINGLE);

    MPI_Win_create(mine = own, sizeof own, 1, MPI_INFO_NULL, WORLD, &win);
    if (strict) {
        MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &theirs);
        CHECK(bytes == (rank == 0 ? (MPI_Aint)sizeof own : 0));
    }
    exercise(MPI_WIN_FLAVOR_CREATE, strict);

    MPI_Win_allocate(sizeof own, 1, MPI_INFO_NULL, WORLD, &mine, &win);
    exercise(MPI_WIN_FLAVOR_ALLOCATE, strict);

    MPI_Win_allocate_shared(sizeof own, 1, MPI_INFO_NULL, WORLD, &mine, &win);
    MPI_Win_shared_query(win, right, &bytes, &unit, &theirs);
    CHECK(bytes == sizeof own && unit == 1 && theirs - mine == (right - rank) * LENGTH);
    exercise(MPI_WIN_FLAVOR_SHARED, strict);

    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, mine = own, sizeof own);
    MPI_Get_address(own, &address);
    MPI_Allgather(&address, 1, MPI_AINT, starts, 1, MPI_AINT, WORLD);
    exercise(MPI_WIN_FLAVOR_DYNAMIC, strict);
    return MPI_Finalize();
}
