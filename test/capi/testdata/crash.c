/* Two ranks, of which rank 1 ends badly in the way that the argument names. The test looks for the marked lines. */
#define _GNU_SOURCE
#include "check.h"

#include <assert.h>
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *way;
static volatile int zero, *volatile nowhere;

static int is(const char *name) { return strcmp(way, name) == 0; }

__attribute__((always_inline)) static inline void inlined(void) { *nowhere = 1; /* store */ }

static void bad_operator(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)inout, (void)count, (void)type;
    inlined(); /* operator */
}

static int recurse(volatile char *outer) {
    volatile char frame[1000] = {*outer};
    return zero ? 0 : recurse(frame) + frame[1]; /* recursion */
}

static void abort_job(int number) {
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(MPI_ERR_OTHER, text, &number);
    MPI_Abort(WORLD, 42);
}

static void synchronize(int number) { (void)number, MPI_Barrier(WORLD); /* barrier */ }

static void finalize(int number) { (void)number, MPI_Finalize(), exit(0); }

static void *second_thread(void *unused) {
    int flag;
    while (is("threads")) MPI_Iprobe(0, 0, WORLD, &flag, MPI_STATUS_IGNORE); /* probe */
    usleep(50000);
    MPI_Abort(WORLD, 42);
    return unused;
}

__attribute__((noinline)) static void step(void) {
    int value = 0, other;
    double huge = DBL_MAX, sum = DBL_MAX;
    MPI_Op op;
    pthread_t thread;
    if (is("null")) inlined(); /* null */
    if (is("assert")) assert(zero); /* assert */
    if (is("overflow")) recurse(&(char){0});
    if (is("rank")) MPI_Send(&value, 1, MPI_INT, 7, 0, WORLD); /* rank */
    if (is("buffer")) MPI_Sendrecv((void *)0x10000, 1, MPI_INT, 1, 0, &value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE); /* buffer */
    if (is("operator")) MPI_Op_create(bad_operator, 1, &op), MPI_Reduce_local(&value, &other, 1, MPI_INT, op); /* reduce */
    if (is("trap")) feenableexcept(FE_OVERFLOW), MPI_Reduce_local(&huge, &sum, 1, MPI_DOUBLE, MPI_SUM); /* trap */
    if (is("abort")) MPI_Abort(WORLD, 42); /* abort */
    if (is("threads") || is("watchdog")) pthread_create(&thread, NULL, second_thread, NULL);
    if (strstr(way, "caught")) signal(SIGSEGV, is("caught") ? abort_job : is("caught-barrier") ? synchronize : finalize);
    if (strstr(way, "caught")) MPI_Send((void *)0x10000, 1, MPI_INT, 0, 0, WORLD); /* send */
    if (strstr(way, "alarm")) signal(SIGALRM, abort_job), ualarm(100000, 0);
    while (is("alarm-computing")) usleep(1000);
    while (is("alarm-busy")) MPI_Sendrecv_replace(&value, 1, MPI_INT, 1, 0, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* wait */
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    way = argv[1];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    begin(MPI_THREAD_SINGLE);
    MPI_Barrier(WORLD);
    if (rank == 1 && is("wait")) printf("%d\n", getpid()), fflush(stdout);
    if (rank == 1) step(); /* main */
    while (!is("deadlock")) pause();
    return MPI_Barrier(WORLD);
}
