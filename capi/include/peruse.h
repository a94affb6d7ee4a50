/* PERUSE: callbacks on what happens inside point-to-point calls.
 * The names and numbers are those that existing tools use. See docs/diagnosing/events.md. */
#ifndef NAVETTE_PERUSE_H
#define NAVETTE_PERUSE_H

#include "mpi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The results of all functions here. None calls an error handler. */
enum {
    PERUSE_SUCCESS = 0,
    PERUSE_ERR_INIT = 1,
    PERUSE_ERR_GENERIC = 2,
    PERUSE_ERR_MALLOC = 3,
    PERUSE_ERR_EVENT = 4,
    PERUSE_ERR_EVENT_HANDLE = 5, /* unknown or released; or active, where it must not be */
    PERUSE_ERR_PARAMETER = 6,
    PERUSE_ERR_MPI_INIT = 7,
    PERUSE_ERR_COMM = 8,
    PERUSE_ERR_MPI_OBJECT = 9 /* the handle's communicator has been freed */
};

enum {
    PERUSE_EVENT_INVALID = -1,
    PERUSE_COMM_REQ_ACTIVATE = 0,
    PERUSE_COMM_REQ_MATCH_UNEX = 1,
    PERUSE_COMM_REQ_INSERT_IN_POSTED_Q = 2,
    PERUSE_COMM_REQ_REMOVE_FROM_POSTED_Q = 3,
    PERUSE_COMM_REQ_XFER_BEGIN = 4,
    PERUSE_COMM_REQ_XFER_CONTINUE = 5,
    PERUSE_COMM_REQ_XFER_END = 6,
    PERUSE_COMM_REQ_COMPLETE = 7,
    PERUSE_COMM_REQ_NOTIFY = 8,
    PERUSE_COMM_MSG_ARRIVED = 9,
    PERUSE_COMM_MSG_INSERT_IN_UNEX_Q = 10,
    PERUSE_COMM_MSG_REMOVE_FROM_UNEX_Q = 11,
    PERUSE_COMM_MSG_MATCH_POSTED_REQ = 12,
    PERUSE_COMM_SEARCH_POSTED_Q_BEGIN = 13,
    PERUSE_COMM_SEARCH_POSTED_Q_END = 14,
    PERUSE_COMM_SEARCH_UNEX_Q_BEGIN = 15,
    PERUSE_COMM_SEARCH_UNEX_Q_END = 16,
    PERUSE_CUSTOM_EVENT = 17
};

enum { PERUSE_PER_COMM = 0, PERUSE_GLOBAL = 1 };
enum { PERUSE_SEND = 0, PERUSE_RECV = 1 };

typedef void *peruse_event_h;
#define PERUSE_EVENT_HANDLE_NULL ((peruse_event_h)0)

/* buf, count and datatype are those of the request. For a fragment, and for a
 * message that has no request, count is its size and datatype is MPI_PACKED. */
typedef struct {
    MPI_Comm comm;
    void *buf;
    int count; /* MPI_UNDEFINED if it does not fit */
    MPI_Datatype datatype;
    int peer;
    int tag;
    int operation; /* PERUSE_SEND or PERUSE_RECV */
} peruse_comm_spec_t;

/* A callback may run on any thread, one at a time. It may call the functions here,
 * those of MPI_T, and MPI's local queries. A call that would communicate, wait or
 * test fails with MPI_ERR_OTHER. Any result but MPI_SUCCESS fails the job. */
typedef int peruse_comm_callback_f(peruse_event_h handle, MPI_Aint unique_id, peruse_comm_spec_t *spec, void *param);

int PERUSE_Init(void);

/* The library owns the strings and arrays that these return. */
int PERUSE_Query_supported_events(int *count, char ***names, int **events);
int PERUSE_Query_event(const char *name, int *event);
int PERUSE_Query_event_name(int event, char **name);
int PERUSE_Query_environment(int *count, char ***settings);
int PERUSE_Query_queue_event_scope(int *scope);

/* A new handle is inactive. Its callback can be replaced only while it is. */
int PERUSE_Event_comm_register(int event, MPI_Comm comm, peruse_comm_callback_f *callback, void *param, peruse_event_h *handle);
int PERUSE_Event_activate(peruse_event_h handle);
int PERUSE_Event_deactivate(peruse_event_h handle);
int PERUSE_Event_release(peruse_event_h *handle);
int PERUSE_Event_comm_callback_set(peruse_event_h handle, peruse_comm_callback_f *callback, void *param);
int PERUSE_Event_comm_callback_get(peruse_event_h handle, peruse_comm_callback_f **callback, void **param);
int PERUSE_Event_get(peruse_event_h handle, int *event);
/* Stores the handle's MPI_Comm. */
int PERUSE_Event_object_get(peruse_event_h handle, void **object);
/* With a mode other than 0, the handle also covers the duplicates made from then on. */
int PERUSE_Event_propagate(peruse_event_h handle, int mode);

#ifdef __cplusplus
}
#endif

#endif
