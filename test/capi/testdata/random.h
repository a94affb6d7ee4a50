/* Shared by the seeded random programs that run with the fast path on and off. */
#include "check.h"

static int draw(uint64_t *state, int bound) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (int)((*state >> 33) % (unsigned)bound);
}

static MPI_T_pvar_session session;
static MPI_T_pvar_handle fast_path_counter;

static void count_fast_path_calls(void) {
    int index, unused;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &unused);
    CHECK(MPI_T_pvar_get_index("fast_path_calls", MPI_T_PVAR_CLASS_COUNTER, &index) == MPI_SUCCESS);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_handle_alloc(session, index, NULL, &fast_path_counter, &unused);
    MPI_T_pvar_start(session, fast_path_counter);
}

static unsigned long long fast_path_calls(void) {
    unsigned long long calls;
    CHECK(MPI_T_pvar_read(session, fast_path_counter, &calls) == MPI_SUCCESS);
    MPI_T_finalize();
    return calls;
}

static void print_outcome(uint64_t digest) {
    unsigned long long own[2] = {digest, fast_path_calls()}, all[2];
    MPI_Reduce(own, all, 2, MPI_UNSIGNED_LONG_LONG, MPI_SUM, 0, WORLD);
    if (rank == 0) printf("%llx %llu\n", all[0], all[1]);
}
