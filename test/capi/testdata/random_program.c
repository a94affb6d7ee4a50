/* A seeded random program of small calls. Every rank draws the whole job's plan, does its part,
 * checks each message and status against the plan, and prints a digest of what is the same in any run.
 *
 * Usage: random_program SEED [threads]. After the digest comes the number of calls that the fast path has completed. */
#include "random.h"

#include <pthread.h>
#include <stdbool.h>

enum { ROUNDS = 120, MOST = 160, LONGEST = 72000, COMMS = 3, THREADS = 3, GUARD = 0x5a, UNSENT_TAG = 9999 };

struct message {
    int from, to, comm, tag, size, id;
};

struct player {
    uint64_t plan, own, digest; /* two generators: one that all ranks share */
    MPI_Comm comms[COMMS];
    int ranks[COMMS][64]; /* by rank in the world */
    struct message messages[MOST];
    int count;
    bool any_source, any_tag; /* every receive of the round is such a wildcard */
    unsigned char out[MOST][LONGEST], in[MOST][LONGEST + 8];
    MPI_Request requests[2 * MOST + 1];
    const struct message *expected[2 * MOST + 1]; /* of each request; null for a send */
    int started;
};

static MPI_Datatype four_bytes;

static unsigned char byte_of(const struct message *m, int at) { return (unsigned char)(m->id * 31 + at * 7 + at / 256); }

/* A wildcard must have one possible message, so with any source each receiver has one sender on a communicator. */
static void plan_round(struct player *p, int round) {
    static const int sizes[] = {0, 1, 3, 4, 8, 8, 8, 16, 24, 32, 33, 100, 1000, 1024, 4000};
    int tags = (int[]){1, 3, 1000}[draw(&p->plan, 3)], shift = 1 + draw(&p->plan, size), large = draw(&p->plan, 6) == 0;
    p->count = 1 + draw(&p->plan, draw(&p->plan, 2) ? 12 : MOST);
    p->any_source = draw(&p->plan, 3) == 0, p->any_tag = draw(&p->plan, 4) == 0;
    int comms = 1 + draw(&p->plan, COMMS), senders = 1 + draw(&p->plan, size);
    for (int i = 0; i < p->count; i++) {
        struct message *m = &p->messages[i];
        m->from = (round + draw(&p->plan, senders)) % size, m->comm = draw(&p->plan, comms), m->tag = draw(&p->plan, tags), m->id = round * MOST + i;
        m->to = p->any_source ? (m->from + shift) % size : draw(&p->plan, size);
        m->size = large && draw(&p->plan, 12) == 0 ? LONGEST - draw(&p->plan, 60000) : sizes[draw(&p->plan, sizeof sizes / sizeof *sizes)];
    }
}

static void verify(struct player *p, const struct message *m, const MPI_Status *status) {
    const unsigned char *in = p->in[m - p->messages];
    int cancelled;
    MPI_Test_cancelled(status, &cancelled);
    CHECK(status->MPI_SOURCE == p->ranks[m->comm][m->from] && status->MPI_TAG == m->tag && count_of(status, MPI_BYTE) == m->size && !cancelled);
    for (int at = 0; at < m->size; at++) CHECK(in[at] == byte_of(m, at));
    CHECK(in[m->size] == GUARD);
    p->digest += (uint64_t)(m->id + 1) * (uint64_t)(status->MPI_SOURCE + 3 * status->MPI_TAG + 5 * count_of(status, MPI_BYTE) + in[0]);
}

static MPI_Request *next_request(struct player *p, const struct message *expected) {
    p->expected[p->started] = expected;
    return &p->requests[p->started++];
}

static void send(struct player *p, const struct message *m) {
    unsigned char *out = p->out[m - p->messages];
    for (int at = 0; at < m->size; at++) out[at] = byte_of(m, at);
    bool words = m->size % 4 == 0 && draw(&p->own, 2);
    MPI_Datatype type = words ? four_bytes : MPI_BYTE;
    int count = words ? m->size / 4 : m->size, to = p->ranks[m->comm][m->to], how = draw(&p->own, 16);
    if (how == 0)
        MPI_Issend(out, count, type, to, m->tag, p->comms[m->comm], next_request(p, NULL));
    else if (how < 8 && m->size <= 100)
        MPI_Send(out, count, type, to, m->tag, p->comms[m->comm]);
    else
        MPI_Isend(out, count, type, to, m->tag, p->comms[m->comm], next_request(p, NULL));
}

static void receive(struct player *p, const struct message *m, bool may_block) {
    unsigned char *in = p->in[m - p->messages];
    int room = m->size + draw(&p->own, 2) * 4, tag = p->any_tag ? MPI_ANY_TAG : m->tag, found = 0;
    int from = p->any_source && draw(&p->own, 4) ? MPI_ANY_SOURCE : p->ranks[m->comm][m->from];
    MPI_Comm comm = p->comms[m->comm];
    MPI_Status status;
    MPI_Message matched;
    memset(in, GUARD, (size_t)room + 1);
    int how = may_block ? draw(&p->own, 8) : 0;
    if (how <= 1) {
        MPI_Irecv(in, room, MPI_BYTE, from, tag, comm, next_request(p, m));
        return;
    }
    while (how == 4 && !found) MPI_Iprobe(from, tag, comm, &found, &status);
    if (how == 5) MPI_Probe(from, tag, comm, &status);
    while (how == 6 && !found) MPI_Improbe(from, tag, comm, &found, &matched, &status);
    if (how == 7) MPI_Mprobe(from, tag, comm, &matched, &status);
    if (how >= 4) CHECK(status.MPI_TAG == m->tag && count_of(&status, MPI_BYTE) == m->size);
    if (how >= 6) {
        MPI_Mrecv(in, room, MPI_BYTE, &matched, &status);
        CHECK(matched == MPI_MESSAGE_NULL);
    } else if (how == 3)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, in, room, MPI_BYTE, from, tag, comm, &status);
    else
        MPI_Recv(in, room, MPI_BYTE, from, tag, comm, &status);
    verify(p, m, &status);
}

static bool alike(const struct player *p, const struct message *a, const struct message *b) {
    return a->from == b->from && a->comm == b->comm && (p->any_tag || a->tag == b->tag);
}

/* Shuffles this rank's messages, but for those that one receive could match, which keep their order. */
static int order_receives(struct player *p, const struct message **order) {
    int count = 0;
    for (int i = 0; i < p->count; i++) {
        if (p->messages[i].to != rank) continue;
        int earliest = count, at;
        while (earliest > 0 && !alike(p, order[earliest - 1], &p->messages[i])) earliest--;
        at = earliest + draw(&p->own, count - earliest + 1);
        memmove(order + at + 1, order + at, (size_t)(count++ - at) * sizeof *order);
        order[at] = &p->messages[i];
    }
    return count;
}

static void completed(struct player *p, int index, const MPI_Status *status) {
    CHECK(p->requests[index] == MPI_REQUEST_NULL);
    if (p->expected[index]) verify(p, p->expected[index], status);
}

static void complete(struct player *p) {
    MPI_Status statuses[2 * MOST + 1];
    int how = draw(&p->own, 6), n = p->started, done = 0, index;
    if (how == 0) MPI_Waitall(n, p->requests, statuses);
    while (how == 1 && !done) MPI_Testall(n, p->requests, &done, statuses);
    for (int i = 0; i < n; i++) {
        index = i, done = 0;
        if (how == 2) MPI_Wait(&p->requests[i], &statuses[i]);
        while (how == 3 && !done) MPI_Test(&p->requests[i], &done, &statuses[i]);
        if (how == 4) MPI_Waitany(n, p->requests, &index, &statuses[i]);
        while (how == 5 && !done) MPI_Testany(n, p->requests, &index, &done, &statuses[i]);
        completed(p, index, &statuses[i]);
    }
    MPI_Testany(n, p->requests, &index, &done, statuses);
    CHECK(done && index == MPI_UNDEFINED);
    p->started = 0;
}

static void cancel_a_receive(struct player *p) {
    MPI_Request request;
    MPI_Status status;
    int flag;
    MPI_Irecv(&flag, 1, MPI_INT, left, UNSENT_TAG, p->comms[0], &request);
    MPI_Test(&request, &flag, &status);
    CHECK(!flag);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
}

static void make_mistakes(struct player *p) {
    MPI_Comm comm = p->comms[0];
    MPI_Request twice[2];
    int out[2] = {7, 8}, in[2] = {0, 0};
    FAILS(MPI_ERR_TRUNCATE, MPI_Sendrecv(out, 2, MPI_INT, right, 0, in, 1, MPI_INT, left, 0, comm, MPI_STATUS_IGNORE));
    CHECK_INTS(in, 7, 0);
    MPI_Irecv(in, 1, MPI_INT, left, 1, comm, twice);
    MPI_Send(out, 2, MPI_INT, right, 1, comm);
    FAILS(MPI_ERR_TRUNCATE, MPI_Wait(twice, MPI_STATUS_IGNORE));
    FAILS(MPI_ERR_RANK, MPI_Sendrecv(out, 1, MPI_INT, right, 0, in, 1, MPI_INT, size, 0, comm, MPI_STATUS_IGNORE));
    FAILS(MPI_ERR_TAG, MPI_Send(out, 1, MPI_INT, right, MPI_ANY_TAG, comm));
    FAILS(MPI_ERR_COUNT, MPI_Send(out, -1, MPI_INT, right, 0, comm));
    FAILS(MPI_ERR_BUFFER, MPI_Send(NULL, 1, MPI_INT, right, 0, comm));
    MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, 0, comm, twice);
    twice[1] = twice[0];
    p->digest += (uint64_t)class_of(MPI_Waitall(2, twice, MPI_STATUSES_IGNORE));
}

/* The terms of a sum differ in size, so that its digest shows their order. */
static void collective(struct player *p) {
    enum { MOST_ELEMENTS = 160 };
    int which = draw(&p->plan, COMMS), n = 1 + draw(&p->plan, draw(&p->plan, 2) ? 3 : MOST_ELEMENTS), root = draw(&p->plan, size), got = n;
    bool in_place = draw(&p->plan, 3) == 0;
    MPI_Comm comm = p->comms[which];
    MPI_Op op = (MPI_Op[]){MPI_SUM, MPI_SUM, MPI_MAX, MPI_MIN, MPI_PROD}[draw(&p->plan, 5)];
    MPI_Datatype type = (MPI_Datatype[]){MPI_DOUBLE, MPI_DOUBLE, MPI_FLOAT, MPI_INT, MPI_UNSIGNED_LONG}[draw(&p->plan, 5)];
    double *out = (double *)p->out, *in = (double *)p->in;
    int bytes, me = p->ranks[which][rank];
    MPI_Type_size(type, &bytes);
    for (int i = 0; i < n * size; i++) {
        double value = (draw(&p->own, 2000) - 1000) / 7.0 * (1 << draw(&p->own, 12));
        if (type == MPI_DOUBLE) out[i] = value;
        else if (type == MPI_FLOAT) ((float *)out)[i] = (float)value;
        else if (type == MPI_INT) ((int *)out)[i] = (int)value;
        else ((long *)out)[i] = (long)value;
    }
    memcpy(in, out, (size_t)(n * size * bytes));
    switch (draw(&p->plan, 7)) {
    case 0: MPI_Barrier(comm); break;
    case 1: MPI_Bcast(in, n, type, root, comm); break;
    case 2: MPI_Reduce(in_place && me == root ? MPI_IN_PLACE : out, in, n, type, op, root, comm); break;
    case 3: MPI_Allgather(in_place ? MPI_IN_PLACE : out, n, type, in, n, type, comm), got *= size; break;
    case 4: MPI_Alltoall(in_place ? MPI_IN_PLACE : out, n, type, in, n, type, comm), got *= size; break;
    default: MPI_Allreduce(in_place ? MPI_IN_PLACE : out, in, n, type, op, comm);
    }
    for (int at = 0; at < got * bytes; at++) p->digest += (uint64_t)(at + 1) * ((unsigned char *)in)[at];
}

static void play_round(struct player *p, int round) {
    const struct message *order[MOST];
    plan_round(p, round);
    int receives = order_receives(p, order), early = draw(&p->own, 2) ? draw(&p->own, 2) * receives : draw(&p->own, receives + 1);
    for (int i = 0; i < early; i++) receive(p, order[i], false);
    if (draw(&p->plan, 2)) MPI_Barrier(p->comms[0]);
    for (int i = 0; i < p->count; i++)
        if (p->messages[i].from == rank) send(p, &p->messages[i]);
    if (!p->any_source && !p->any_tag && draw(&p->own, 4) == 0) cancel_a_receive(p);
    for (int i = early; i < receives; i++) receive(p, order[i], true);
    complete(p);
    MPI_Barrier(p->comms[0]);
    if (draw(&p->plan, 10) == 0) make_mistakes(p);
    for (int more = draw(&p->plan, 4); more > 0; more--) collective(p);
    MPI_Barrier(p->comms[0]);
}

static void *play(void *player) {
    for (int round = 0; round < ROUNDS; round++) play_round(player, round);
    return NULL;
}

/* The communicators have the ranks in order, reversed, and shuffled. */
static struct player *new_player(uint64_t seed) {
    struct player *p = calloc(1, sizeof *p);
    p->plan = seed, p->own = seed * 64 + (uint64_t)rank + 1000;
    for (int c = 0; c < COMMS; c++) {
        int own;
        MPI_Comm_split(WORLD, 0, c == 0 ? rank : c == 1 ? -rank : draw(&p->own, 100), &p->comms[c]);
        MPI_Comm_rank(p->comms[c], &own);
        MPI_Allgather(&own, 1, MPI_INT, p->ranks[c], 1, MPI_INT, WORLD);
    }
    return p;
}

int main(int argc, char **argv) {
    int threads = argc > 2 ? THREADS : 1;
    struct player *players[THREADS];
    pthread_t others[THREADS];
    begin(threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    return_errors();
    count_fast_path_calls();
    MPI_Type_contiguous(4, MPI_BYTE, &four_bytes);
    MPI_Type_commit(&four_bytes);
    for (int t = 0; t < threads; t++) players[t] = new_player((uint64_t)(atoi(argv[1]) * THREADS + t));
    for (int t = 1; t < threads; t++) pthread_create(&others[t], NULL, play, players[t]);
    play(players[0]);
    for (int t = 1; t < threads; t++) pthread_join(others[t], NULL), players[0]->digest += players[t]->digest;
    print_outcome(players[0]->digest);
    return MPI_Finalize();
}
