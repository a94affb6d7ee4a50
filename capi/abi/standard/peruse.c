/* The entry points of peruse.h. Each crosses into Go, whose table peruseCalls has this order. */
#include "../../shim/shim.h"

#pragma GCC visibility push(default)
#include "../../include/peruse.h"
#pragma GCC visibility pop

enum { INIT, EVENTS, EVENT, NAME, ENVIRONMENT, REGISTER, SET_ACTIVE, RELEASE, SET_CALLBACK, GET_CALLBACK, GET_EVENT, GET_OBJECT, PROPAGATE };

#define CROSS(...) cross(NAVETTE_CALL_PERUSE, (word[6]){__VA_ARGS__})

int PERUSE_Init(void) { return CROSS(INIT); }

int PERUSE_Query_supported_events(int *count, char ***names, int **events) {
    return CROSS(EVENTS, (word)count, (word)names, (word)events);
}

int PERUSE_Query_event(const char *name, int *event) { return CROSS(EVENT, (word)name, (word)event); }

int PERUSE_Query_event_name(int event, char **name) { return CROSS(NAME, event, (word)name); }

int PERUSE_Query_environment(int *count, char ***settings) { return CROSS(ENVIRONMENT, (word)count, (word)settings); }

int PERUSE_Query_queue_event_scope(int *scope) {
    if (!scope) return PERUSE_ERR_PARAMETER;
    *scope = PERUSE_PER_COMM;
    return PERUSE_SUCCESS;
}

int PERUSE_Event_comm_register(int event, MPI_Comm comm, peruse_comm_callback_f *callback, void *param, peruse_event_h *handle) {
    return CROSS(REGISTER, event, (word)comm, (word)callback, (word)param, (word)handle);
}

int PERUSE_Event_activate(peruse_event_h handle) { return CROSS(SET_ACTIVE, (word)handle, true); }

int PERUSE_Event_deactivate(peruse_event_h handle) { return CROSS(SET_ACTIVE, (word)handle, false); }

int PERUSE_Event_release(peruse_event_h *handle) {
    int code = handle ? CROSS(RELEASE, (word)*handle) : PERUSE_ERR_PARAMETER;
    if (code == PERUSE_SUCCESS) *handle = PERUSE_EVENT_HANDLE_NULL;
    return code;
}

int PERUSE_Event_comm_callback_set(peruse_event_h handle, peruse_comm_callback_f *callback, void *param) {
    return CROSS(SET_CALLBACK, (word)handle, (word)callback, (word)param);
}

int PERUSE_Event_comm_callback_get(peruse_event_h handle, peruse_comm_callback_f **callback, void **param) {
    return CROSS(GET_CALLBACK, (word)handle, (word)callback, (word)param);
}

int PERUSE_Event_get(peruse_event_h handle, int *event) { return CROSS(GET_EVENT, (word)handle, (word)event); }

int PERUSE_Event_object_get(peruse_event_h handle, void **object) { return CROSS(GET_OBJECT, (word)handle, (word)object); }

int PERUSE_Event_propagate(peruse_event_h handle, int mode) { return CROSS(PROPAGATE, (word)handle, mode); }
