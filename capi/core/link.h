/* What the thin C library and the Go library agree on. */
#ifndef NAVETTE_LINK_H
#define NAVETTE_LINK_H

#include <pthread.h>
#include <stdint.h>

enum {
    /* Handles below this are predefined; see the Go type handle for the others. */
    NAVETTE_PREDEFINED = 1024,
    NAVETTE_PLACES = 1 << 16,
    NAVETTE_RUN = 128,
    NAVETTE_FIRST_ADDRESS = 4096,
    NAVETTE_MONITOR_SLACK_NS = 4000000,

    /* The call that turns words[0], an integer, back into its handle. */
    NAVETTE_CALL_FROMINT = -1,
    /* The call that only ends a run. */
    NAVETTE_CALL_END_RUN = -2,
    /* A function of peruse.h, which words[0] picks. */
    NAVETTE_CALL_PERUSE = -10,
    /* The functions of mpi-ext.h count down from here. */
    NAVETTE_CALL_EXTENSIONS = -100,
    /* MPI_Pcontrol at one of the levels below, with the name of a region. */
    NAVETTE_CALL_PCONTROL = -11,
    NAVETTE_FLUSH_TRACE = 2,
    NAVETTE_BEGIN_REGION = 7001,
    NAVETTE_END_REGION = 7002,
    /* The result that asks C to call the error handler words[0] with the
     * object words[1] and the code words[2], then to return words[3]. */
    NAVETTE_CALL_HANDLER = -1
};

/* Receives or sends that C has noted for Go to start; see the Go type Run. */
struct navette_run {
    uint32_t open, noted, sending, limit;
    int64_t comm, datatype, most, peers;
    struct navette_operation {
        int64_t request, buffer;
        int32_t count, peer, tag, unused;
    } operations[NAVETTE_RUN];
};

/* The last call by which a thread has entered Go, and its return address. */
struct navette_entry {
    int call;
    uintptr_t caller;
};

/* Go writes this, so that C can answer the commonest questions by itself. */
struct navette_state {
    int32_t initialized, finalized, thread_level;
    pthread_t main_thread;
    /* C writes this one, so that a thread that is stuck can say where. */
    struct navette_entry (*last_entry)(void);
    struct navette_run run;
    /* The sizes of the predefined datatypes, by handle; zero for other handles. */
    int32_t type_sizes[NAVETTE_PREDEFINED];
    /* Communicators, by the low bits of their handles. */
    struct navette_place {
        uint64_t comm;
        int32_t rank, size;
    } places[NAVETTE_PLACES];
};

#endif
