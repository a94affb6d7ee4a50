/* What the thin C library and the Go library agree on. */
#ifndef NAVETTE_LINK_H
#define NAVETTE_LINK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    /* Handles below this are predefined; see the Go type handle for the others. */
    NAVETTE_PREDEFINED = 1024,
    NAVETTE_FUNCTIONS = 1024,
    NAVETTE_PLACES = 1 << 16,
    NAVETTE_FIRST_ADDRESS = 4096,
    NAVETTE_MONITOR_SLACK_NS = 250000000,
    NAVETTE_CALLBACK_WORDS = 6,
    /* The block size 19 for MPI_Type_create_darray, to which 19 itself is MPI_DISTRIBUTE_DFLT_DARG. */
    NAVETTE_DARG_19 = INT32_MIN + 19,

    /* The call that turns words[0], an integer, back into its handle. */
    NAVETTE_CALL_FROMINT = -1,
    /* Wakes the process of the endpoint words[0], to which C has written a frame. */
    NAVETTE_CALL_WAKE = -2,
    /* The first call of each thread. words[0] is the number of living threads that have made it. */
    NAVETTE_CALL_NEW_THREAD = -3,
    /* Ends the job because the call words[0], from words[1], has begun while
     * another thread is in the call words[2], from words[3]. */
    NAVETTE_CALL_OVERLAP = -4,
    NAVETTE_CALL_AT_EXIT = -5,
    /* Of the communicator words[0], stores in words[1] to words[4] the own rank, the number of peers,
     * and the in- and outdegree of its topology. For a bad handle they are -1, 0, 0, 0. It never fails. */
    NAVETTE_CALL_SHAPE = -6,
    /* Raises MPI_ERR_UNSUPPORTED_OPERATION for the function whose name is the string words[0]. */
    NAVETTE_CALL_UNSUPPORTED = -7,
    /* A function of peruse.h, which words[0] picks. */
    NAVETTE_CALL_PERUSE = -10,
    /* A service of capi/fortran/core.h, which words[0] picks. */
    NAVETTE_CALL_FORTRAN = -20,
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

/* A call by which a thread has entered Go, and its return address. */
struct navette_entry {
    int call;
    uintptr_t caller;
};

/* What Go asks of the thin library, about the thread that it runs on. */
struct navette_services {
    bool (*in_call)(void);
    struct navette_entry (*last_entry)(void);
    /* Stores the return addresses of the program's stack, the innermost first. */
    int (*stack)(uintptr_t *returns, int room);
    /* Returns once *woken is not zero and the futex there has been woken. */
    void (*sleep)(uint32_t *woken);
    /* Calls a function of the program whose arguments are integers and addresses. */
    int (*call_back)(uintptr_t function, const uintptr_t words[NAVETTE_CALLBACK_WORDS]);
    void (*call_at_exit)(void);
    /* Shows an access to a memory checker. It is null if there is none. */
    void (*show_access)(uintptr_t address, uintptr_t bytes, bool writes);
    /* See shim/cuda.c. */
    void *(*loaded_driver)(void);
    bool (*supports_cuda)(void);
    bool (*on_device)(uintptr_t address);
};

/* While *loads equals seen, the program has not loaded the CUDA driver: see shim/cuda.c. gpu.Watch is its twin. */
struct navette_watch {
    const uint64_t *loads;
    uint64_t seen;
};

/* Go writes this, so that C can answer the commonest questions by itself. */
struct navette_state {
    int32_t initialized, finalized, thread_level;
    /* The rank in the world, plus one, once the process has joined its job. */
    int32_t joined_as;
    /* The program has promised that calls will not overlap. */
    int32_t serial;
    /* C writes this: the code of a process that a spawn could not start, or 0 for MPI_ERR_SPAWN. */
    int32_t spawn_failure;
    /* And this: the program may rely on what Open MPI alone lets pass. */
    int32_t built_for_open_mpi;
    /* The job outlives a rank that dies. */
    int32_t survives;
    /* A socket, or 0. A byte on it has the trace written out, and one comes back when that is done. */
    int32_t trace_saver;
    pthread_t main_thread;
    struct navette_services services; /* C writes these */
    struct navette_watch *watch;      /* and this */
    /* Of the C fast path: the Go type fastPath, or 0 while the path is off. */
    uintptr_t fast_root;
    int32_t declines_at_random;
    /* C writes this: the calls that it has completed. Threads may miss each other's counts. */
    uint64_t fast_calls;
    /* By call, counted from NAVETTE_CALL_EXTENSIONS: whether it communicates with nobody and touches no request. */
    bool queries[NAVETTE_FUNCTIONS];
    /* The sizes of the predefined datatypes, by handle; zero for other handles. */
    int32_t type_sizes[NAVETTE_PREDEFINED];
    /* Communicators, by the low bits of their handles. */
    struct navette_place {
        uint64_t comm;
        int32_t rank, size;
    } places[NAVETTE_PLACES];
};

#endif
