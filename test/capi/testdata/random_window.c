/* A seeded random program of small one-sided calls, good and bad. Each thread has a lane of its own in
 * every rank's window, which it checks against a copy that MPI_Reduce_local keeps. All contend for the counters.
 *
 * Usage: random_window SEED [threads]. It prints what random_program does. */
#include "random.h"

#include <pthread.h>
#include <stdbool.h>

enum { STEPS = 1500, THREADS = 3, MOST_RANKS = 12, LANE = 1024, COUNTERS = 4, UNIT = 2, MOST = 100 };
enum { COUNTERS_AT = MOST_RANKS * THREADS * LANE, SWAPPED_AT = COUNTERS_AT + 8 * COUNTERS, WINDOW = SWAPPED_AT + 8 };
enum { ALLOCATED, SHARED, CREATED, FLAVORS };

struct player {
    uint64_t state, digest;
    int lane;
    unsigned char copies[MOST_RANKS][LANE];
    int64_t added[MOST_RANKS][COUNTERS + 1];
};

static MPI_Win window;
static int steps;
static MPI_Datatype shifted; /* 8 bytes, at the displacement 8 */

static void digest(struct player *p, const void *data, int bytes) {
    for (int i = 0; i < bytes; i++) p->digest = p->digest * 31 + ((const unsigned char *)data)[i];
}

static void flush(struct player *p, int target) {
    int way = draw(&p->state, 6);
    if (way == 0) MPI_Win_flush_local(target, window);
    if (way == 1) MPI_Win_flush_local_all(window);
    if (way == 2) MPI_Win_sync(window);
    CHECK((way == 3 ? MPI_Win_flush_all(window) : MPI_Win_flush(target, window)) == MPI_SUCCESS);
}

/* Each type has a part of the lane, so that real numbers are never NaNs, whose bits may differ. */
static void access_lane(struct player *p, int target) {
    const MPI_Datatype types[] = {MPI_INT, MPI_UNSIGNED, MPI_LONG, MPI_UINT64_T, MPI_SHORT, MPI_FLOAT, MPI_DOUBLE};
    const MPI_Op ops[] = {MPI_SUM, MPI_MIN, MPI_MAX, MPI_REPLACE, MPI_NO_OP, MPI_PROD, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};
    int kind = draw(&p->state, 7), call = draw(&p->state, 6), width;
    bool real = kind >= 5;
    MPI_Datatype type = types[kind];
    MPI_Op op = ops[draw(&p->state, real ? 5 : 12)];
    MPI_Type_size(type, &width);
    int count = call >= 4 || draw(&p->state, 2) ? 1 : draw(&p->state, real ? 9 : 80);
    int at = real ? LANE - 128 * (kind - 4) + width * draw(&p->state, 8) : UNIT * draw(&p->state, 4) * (draw(&p->state, 4) ? 4 : 1);
    unsigned char operand[8 * MOST], result[8 * MOST + 1], before[8 * MOST], *copy = p->copies[target] + at;
    int bytes = count * width;
    MPI_Aint disp = (p->lane * LANE + at) / UNIT;
    for (int i = 0; i < count; i++) {
        double value = draw(&p->state, 200) - 100;
        float single = (float)value;
        int64_t bits = draw(&p->state, 4) ? (int64_t)(p->state >> 3 ^ p->state << 29) : draw(&p->state, 3) - 1;
        memcpy(operand + i * width, !real ? (void *)&bits : width == 4 ? (void *)&single : &value, (size_t)width);
    }
    memcpy(before, copy, (size_t)bytes);
    memset(result, 0x5a, sizeof result);
    if (call == 5 && real) call = 4;
    if (call == 2 && op == MPI_NO_OP) call = 3;
    unsigned char expected[8];
    memcpy(expected, draw(&p->state, 2) ? before : operand, sizeof expected);
    const void *origin = op == MPI_NO_OP ? NULL : operand;
    switch (call) {
    case 0: op = MPI_REPLACE, MPI_Put(operand, count, type, target, disp, count, type, window); break;
    case 1: op = MPI_NO_OP, MPI_Get(result, bytes, MPI_BYTE, target, disp, bytes, MPI_BYTE, window); break;
    case 2: MPI_Accumulate(operand, count, type, target, disp, count, type, op, window); break;
    case 3: MPI_Get_accumulate(origin, count, type, result, count, type, target, disp, count, type, op, window); break;
    case 4: MPI_Fetch_and_op(origin, result, type, target, disp, op, window); break;
    default:
        op = memcmp(expected, before, (size_t)width) ? MPI_NO_OP : MPI_REPLACE;
        MPI_Compare_and_swap(operand, expected, result, type, target, disp, window);
    }
    flush(p, target);
    CHECK(result[bytes] == 0x5a && (call == 0 || call == 2 || memcmp(result, before, (size_t)bytes) == 0));
    if (op != MPI_REPLACE && op != MPI_NO_OP) MPI_Reduce_local(before, operand, count, type, op);
    if (op != MPI_NO_OP) memcpy(copy, operand, (size_t)bytes);
    digest(p, result, bytes);
}

static void access_shifted(struct player *p, int target) {
    unsigned char got[16] = {0};
    MPI_Get(got, 1, shifted, target, p->lane * LANE / UNIT, 1, shifted, window);
    flush(p, target);
    CHECK(memcmp(got + 8, p->copies[target] + 8, 8) == 0 && memcmp(got, (char[8]){0}, 8) == 0);
}

/* Single numbers and vectors meet on the same elements. */
static void contend(struct player *p, int target) {
    int64_t amounts[COUNTERS], old, seen = 0;
    int which = draw(&p->state, COUNTERS);
    for (int i = 0; i < COUNTERS; i++) amounts[i] = draw(&p->state, 1000);
    for (int times = draw(&p->state, 20); times > 0; times--) {
        if (which % 2) MPI_Accumulate(amounts, COUNTERS, MPI_INT64_T, target, COUNTERS_AT / UNIT, COUNTERS, MPI_INT64_T, MPI_SUM, window);
        else MPI_Fetch_and_op(&amounts[which], &old, MPI_INT64_T, target, (COUNTERS_AT + 8 * which) / UNIT, MPI_SUM, window);
        for (int i = 0; i < COUNTERS; i++) p->added[target][i] += which % 2 || i == which ? amounts[i] : 0;
    }
    do {
        MPI_Win_flush(target, window);
        int64_t next = (old = seen) + 1;
        MPI_Compare_and_swap(&next, &old, &seen, MPI_INT64_T, target, SWAPPED_AT / UNIT, window);
        MPI_Win_flush(target, window);
    } while (seen != old);
    p->added[target][COUNTERS]++;
}

static void *play(void *player) {
    struct player *p = player;
    for (int step = 0; step < steps; step++) {
        int target = draw(&p->state, size), what = draw(&p->state, 16);
        (what == 0 ? access_shifted : what < 3 ? contend : access_lane)(p, target);
    }
    return NULL;
}

static void make_mistakes(void) {
    int64_t one[2] = {1, 1}, old = 0;
    MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
    FAILS(MPI_ERR_RMA_SYNC, MPI_Fetch_and_op(one, &old, MPI_INT64_T, right, 0, MPI_SUM, window));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush(right, window));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush_all(window));
    MPI_Win_fence(0, window);
    FAILS(MPI_SUCCESS, MPI_Get(&old, 1, MPI_INT64_T, right, 0, 1, MPI_INT64_T, window));
    FAILS(MPI_ERR_RMA_SYNC, MPI_Win_flush(right, window));
    FAILS(MPI_ERR_RMA_RANGE, MPI_Put(one, 2, MPI_INT64_T, right, SWAPPED_AT / UNIT, 2, MPI_INT64_T, window));
    FAILS(MPI_ERR_RMA_RANGE, MPI_Put(one, 1, shifted, right, SWAPPED_AT / UNIT, 1, shifted, window));
    FAILS(MPI_ERR_RMA_RANGE, MPI_Accumulate(one, 1, MPI_INT64_T, right, WINDOW / UNIT, 1, MPI_INT64_T, MPI_SUM, window));
    FAILS(MPI_ERR_RMA_RANGE, MPI_Accumulate(one, 1, MPI_INT64_T, right, INT64_MAX, 1, MPI_INT64_T, MPI_SUM, window));
    FAILS(MPI_ERR_DISP, MPI_Put(one, 1, shifted, right, -1, 1, shifted, window));
    FAILS(MPI_ERR_TRUNCATE, MPI_Put(one, 2, MPI_INT64_T, right, 0, 1, MPI_INT64_T, window));
    FAILS(MPI_ERR_RANK, MPI_Put(one, 1, MPI_INT64_T, size, 0, 1, MPI_INT64_T, window));
    FAILS(MPI_ERR_OP, MPI_Accumulate(one, 1, MPI_INT64_T, right, 0, 1, MPI_INT64_T, MPI_NO_OP, window));
    FAILS(MPI_ERR_OP, MPI_Accumulate(one, 1, MPI_DOUBLE, right, 0, 1, MPI_DOUBLE, MPI_BOR, window));
    FAILS(MPI_ERR_TYPE, MPI_Compare_and_swap(one, one, &old, MPI_DOUBLE, right, 0, window));
    FAILS(MPI_ERR_BUFFER, MPI_Fetch_and_op(NULL, &old, MPI_INT64_T, right, 0, MPI_SUM, window));
    FAILS(MPI_ERR_BUFFER, MPI_Fetch_and_op(one, NULL, MPI_INT64_T, right, 0, MPI_SUM, window));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static void verify(struct player *players, int threads) {
    static int64_t added[MOST_RANKS][COUNTERS + 1];
    memset(added, 0, sizeof added);
    MPI_Barrier(WORLD);
    for (struct player *p = players; p < players + threads; p++)
        for (int target = 0; target < size; target++) {
            unsigned char lane[LANE];
            MPI_Get(lane, LANE, MPI_BYTE, target, p->lane * LANE / UNIT, LANE, MPI_BYTE, window);
            MPI_Win_flush(target, window);
            CHECK(memcmp(lane, p->copies[target], LANE) == 0);
            for (int i = 0; i <= COUNTERS; i++) added[target][i] += p->added[target][i];
        }
    int64_t counters[COUNTERS + 1];
    MPI_Allreduce(MPI_IN_PLACE, added, size * (COUNTERS + 1), MPI_INT64_T, MPI_SUM, WORLD);
    MPI_Get(counters, COUNTERS + 1, MPI_INT64_T, right, COUNTERS_AT / UNIT, COUNTERS + 1, MPI_INT64_T, window);
    MPI_Win_flush(right, window);
    CHECK(memcmp(counters, added[right], sizeof counters) == 0);
    digest(players, counters, sizeof counters);
}

int main(int argc, char **argv) {
    static struct player players[THREADS];
    static int64_t own[WINDOW / 8];
    int threads = argc > 2 ? THREADS : 1;
    uint64_t sum = 0;
    begin(threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    count_fast_path_calls();
    CHECK(size <= MOST_RANKS);
    MPI_Type_create_hindexed_block(1, 8, (MPI_Aint[]){8}, MPI_BYTE, &shifted);
    MPI_Type_commit(&shifted);
    for (int flavor = 0; flavor < FLAVORS; flavor++) {
        void *base = own;
        pthread_t others[THREADS];
        if (flavor == CREATED) MPI_Win_create(base, WINDOW, UNIT, MPI_INFO_NULL, WORLD, &window);
        else (flavor == SHARED ? MPI_Win_allocate_shared : MPI_Win_allocate)(WINDOW, UNIT, MPI_INFO_NULL, WORLD, &base, &window);
        steps = flavor == CREATED ? STEPS / 20 : STEPS; /* other ranks reach that by frames */
        memset(base, 0, WINDOW);
        MPI_Barrier(WORLD);
        for (int t = 0; t < threads; t++)
            players[t] = (struct player){.lane = rank * THREADS + t, .state = (uint64_t)((atoi(argv[1]) * FLAVORS + flavor) * 100 + rank * THREADS + t)};
        MPI_Win_lock_all(flavor == SHARED ? MPI_MODE_NOCHECK : 0, window);
        for (int t = 1; t < threads; t++) pthread_create(&others[t], NULL, play, &players[t]);
        play(&players[0]);
        for (int t = 1; t < threads; t++) pthread_join(others[t], NULL);
        verify(players, threads);
        MPI_Win_unlock_all(window);
        make_mistakes();
        MPI_Win_free(&window);
        for (int t = 0; t < threads; t++) sum += players[t].digest;
    }
    print_outcome(sum);
    return MPI_Finalize();
}
