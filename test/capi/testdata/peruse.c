/* peruse.h on two ranks. With an argument, a callback returns an error. */
#include "check.h"

#include <peruse.h>

#define EVENTS 17

static peruse_event_h handles[EVENTS];
static char order[512];
static peruse_comm_spec_t specs[EVENTS];
static MPI_Aint ids[EVENTS];
static _Atomic int fired[EVENTS];

static int note(peruse_event_h handle, MPI_Aint id, peruse_comm_spec_t *spec, void *param) {
    int event = -1;
    CHECK(PERUSE_Event_get(handle, &event) == PERUSE_SUCCESS && param == &handles[event]);
    if (event != PERUSE_COMM_REQ_XFER_CONTINUE) sprintf(order + strlen(order), "%d ", event);
    specs[event] = *spec, ids[event] = id, fired[event]++;
    return MPI_SUCCESS;
}

static void expect(const char *want) {
    if (strcmp(order, want) != 0) fprintf(stderr, "rank %d: events %s, want %s\n", rank, order, want), exit(1);
    order[0] = 0;
    for (int event = 0; event < EVENTS; event++) fired[event] = 0;
    MPI_Barrier(WORLD);
}

static void queries(void) {
    int count, *events, event, scope;
    char **names, *name, **settings;
    CHECK(PERUSE_Query_supported_events(&count, &names, &events) == PERUSE_SUCCESS && count == PERUSE_CUSTOM_EVENT);
    for (int i = 0; i < count; i++) {
        CHECK(PERUSE_Query_event(names[i], &event) == PERUSE_SUCCESS && event == events[i]);
        CHECK(PERUSE_Query_event_name(event, &name) == PERUSE_SUCCESS && strcmp(name, names[i]) == 0);
    }
    CHECK(strcmp(names[PERUSE_COMM_MSG_MATCH_POSTED_REQ], "PERUSE_COMM_MSG_MATCH_POSTED_REQ") == 0);
    CHECK(PERUSE_Query_event("nothing", &event) == PERUSE_ERR_EVENT && event == PERUSE_EVENT_INVALID);
    CHECK(PERUSE_Query_event_name(count, &name) == PERUSE_ERR_EVENT && PERUSE_Query_event_name(0, NULL) == PERUSE_ERR_PARAMETER);
    CHECK(PERUSE_Query_queue_event_scope(&scope) == PERUSE_SUCCESS && scope == PERUSE_PER_COMM);
    CHECK(PERUSE_Query_environment(&count, &settings) == PERUSE_SUCCESS);
    while (count > 0 && strcmp(settings[count - 1], "NAVETTE_EAGER_LIMIT=64KiB") != 0) count--;
    CHECK(count > 0);
}

static void orders(void) {
    enum { LARGE = 1 << 18 };
    static int data[2 * LARGE];
    MPI_Datatype alternate;
    MPI_Request request;
    MPI_Type_vector(LARGE, 1, 2, MPI_INT, &alternate);
    MPI_Type_commit(&alternate);
    for (int event = 0; event < EVENTS; event++) {
        CHECK(PERUSE_Event_comm_register(event, WORLD, note, &handles[event], &handles[event]) == PERUSE_SUCCESS);
        CHECK(PERUSE_Event_activate(handles[event]) == PERUSE_SUCCESS);
    }
    for (int large = 0; large < 2; large++) {
        MPI_Datatype type = large ? alternate : MPI_INT;
        if (rank == 1) MPI_Irecv(data, 1, type, MPI_ANY_SOURCE, 3, WORLD, &request);
        MPI_Barrier(WORLD);
        if (rank == 0) MPI_Isend(data, 1, type, 1, 3, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        peruse_comm_spec_t s = specs[PERUSE_COMM_REQ_NOTIFY];
        CHECK(s.comm == WORLD && s.buf == data && s.count == 1 && s.datatype == type && s.peer == 1 - rank && s.tag == 3);
        CHECK(s.operation == (rank ? PERUSE_RECV : PERUSE_SEND) && ids[PERUSE_COMM_REQ_NOTIFY] == ids[PERUSE_COMM_REQ_ACTIVATE]);
        CHECK((fired[PERUSE_COMM_REQ_XFER_CONTINUE] > 0) == large);
        expect(rank ? "0 15 16 2 9 13 3 12 14 4 6 7 8 " : "0 4 6 7 8 ");
    }
    if (rank == 0) MPI_Send(data, 2, MPI_INT, 1, 4, WORLD);
    if (rank == 1) {
        while (!fired[PERUSE_COMM_SEARCH_POSTED_Q_END]) continue; /* the callbacks run on the library's thread */
        CHECK(specs[PERUSE_COMM_MSG_ARRIVED].count == 2 * sizeof(int) && specs[PERUSE_COMM_MSG_ARRIVED].datatype == MPI_PACKED);
        MPI_Recv(data, 2, MPI_INT, 0, 4, WORLD, MPI_STATUS_IGNORE);
    }
    expect(rank ? "9 13 10 14 0 15 1 11 16 4 6 7 8 " : "0 4 6 7 8 ");
    for (int event = 0; event < EVENTS; event++) CHECK(PERUSE_Event_release(&handles[event]) == PERUSE_SUCCESS && !handles[event]);
}

static int echo(MPI_Comm comm) { return MPI_Sendrecv_replace((int[]){0}, 1, MPI_INT, rank, 0, rank, 0, comm, MPI_STATUS_IGNORE); }

static int keep_comm(peruse_event_h handle, MPI_Aint id, peruse_comm_spec_t *spec, void *param) {
    (void)handle, (void)id;
    *(MPI_Comm *)param = spec->comm;
    return MPI_SUCCESS;
}

static void life_of_a_handle(void) {
    MPI_Comm seen = MPI_COMM_NULL, twin;
    peruse_event_h handle, stale;
    peruse_comm_callback_f *callback;
    void *param, *object;
    CHECK(PERUSE_Event_comm_register(EVENTS, WORLD, note, NULL, &handle) == PERUSE_ERR_EVENT);
    CHECK(PERUSE_Event_comm_register(0, MPI_COMM_NULL, note, NULL, &handle) == PERUSE_ERR_COMM);
    CHECK(PERUSE_Event_comm_register(0, WORLD, NULL, NULL, &handle) == PERUSE_ERR_PARAMETER);
    CHECK(PERUSE_Event_comm_register(PERUSE_COMM_MSG_ARRIVED, WORLD, note, NULL, &handle) == PERUSE_SUCCESS);
    CHECK(PERUSE_Event_comm_callback_set(handle, keep_comm, &seen) == PERUSE_SUCCESS);
    CHECK(PERUSE_Event_comm_callback_get(handle, &callback, &param) == PERUSE_SUCCESS && callback == keep_comm && param == &seen);
    CHECK(PERUSE_Event_object_get(handle, &object) == PERUSE_SUCCESS && object == WORLD);
    CHECK(echo(WORLD) == MPI_SUCCESS && seen == MPI_COMM_NULL);
    CHECK(PERUSE_Event_activate(handle) == PERUSE_SUCCESS && PERUSE_Event_propagate(handle, 1) == PERUSE_SUCCESS);
    CHECK(PERUSE_Event_comm_callback_set(handle, note, NULL) == PERUSE_ERR_EVENT_HANDLE);
    MPI_Comm_dup(WORLD, &twin);
    CHECK(echo(twin) == MPI_SUCCESS && seen == twin);
    CHECK(PERUSE_Event_deactivate(handle) == PERUSE_SUCCESS && echo(WORLD) == MPI_SUCCESS && seen == twin);
    stale = handle;
    CHECK(PERUSE_Event_activate(handle) == PERUSE_SUCCESS && PERUSE_Event_release(&handle) == PERUSE_SUCCESS);
    CHECK(echo(WORLD) == MPI_SUCCESS && seen == twin && PERUSE_Event_activate(stale) == PERUSE_ERR_EVENT_HANDLE);
}

static int misbehave(peruse_event_h handle, MPI_Aint id, peruse_comm_spec_t *spec, void *result) {
    (void)id;
    FAILS(MPI_ERR_OTHER, echo(spec->comm));
    FAILS(MPI_ERR_OTHER, MPI_Barrier(spec->comm));
    CHECK(PERUSE_Event_release(&handle) == PERUSE_SUCCESS);
    return (*(int *)result)++;
}

static int result = MPI_SUCCESS;

static void communicating_callback(void) {
    peruse_event_h handle;
    PERUSE_Event_comm_register(PERUSE_COMM_REQ_ACTIVATE, WORLD, misbehave, &result, &handle);
    PERUSE_Event_activate(handle);
    int code = echo(WORLD);
    if (code != MPI_SUCCESS) {
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
        echo(WORLD);
    }
    CHECK(result == 1);
}

int main(int argc, char **argv) {
    CHECK(PERUSE_Init() == PERUSE_ERR_MPI_INIT);
    begin(MPI_THREAD_SINGLE);
    return_errors();
    CHECK(PERUSE_Init() == PERUSE_SUCCESS);
    if (argc > 1) result = atoi(argv[1]);
    RUN(queries);
    RUN(orders);
    RUN(life_of_a_handle);
    RUN(communicating_callback);
    return MPI_Finalize();
}
