/* MPI_T on two ranks of one host. */
#include "check.h"

#define OK(call) CHECK((call) == MPI_SUCCESS)

typedef unsigned long long amount;

static MPI_T_pvar_session session;
static MPI_T_pvar_handle early;

static MPI_T_cvar_handle control(const char *name) {
    int index, count;
    MPI_T_cvar_handle handle;
    OK(MPI_T_cvar_get_index(name, &index));
    OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    return handle;
}

static MPI_T_pvar_handle variable(const char *name, int class, void *object) {
    int index, count;
    MPI_T_pvar_handle handle;
    OK(MPI_T_pvar_get_index(name, class, &index));
    OK(MPI_T_pvar_handle_alloc(session, index, object, &handle, &count));
    return handle;
}

static amount value(MPI_T_pvar_handle handle) {
    amount read = -1;
    OK(MPI_T_pvar_read(session, handle, &read));
    return read;
}

static void before_init(void) {
    int n, item, scope, length = 4;
    char name[64];
    MPI_T_enum choices;
    CHECK(MPI_T_cvar_get_num(&n) == MPI_T_ERR_NOT_INITIALIZED);
    OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &n));
    OK(MPI_T_cvar_get_index("NAVETTE_TRANSPORT", &n));
    OK(MPI_T_cvar_get_info(n, name, &length, NULL, NULL, &choices, NULL, NULL, NULL, &scope));
    CHECK(strcmp(name, "NAV") == 0 && length == 4 && scope == MPI_T_SCOPE_ALL_EQ);
    OK(MPI_T_enum_get_info(choices, &n, NULL, NULL));
    do OK(MPI_T_enum_get_item(choices, --n, &item, name, &(int){sizeof name}));
    while (strcmp(name, "tcp") != 0);
    OK(MPI_T_cvar_write(control("NAVETTE_TRANSPORT"), &item));
    CHECK(MPI_T_cvar_write(control("NAVETTE_TRANSPORT"), &(int){99}) == MPI_T_ERR_INVALID);
    OK(MPI_T_cvar_write(control("NAVETTE_INTERFACES"), "lo"));
    OK(MPI_T_cvar_write(control("NAVETTE_SPIN"), &(double){0.25}));
    OK(MPI_T_pvar_session_create(&session));
    early = variable("bytes_sent_tcp", MPI_T_PVAR_CLASS_AGGREGATE, NULL);
    OK(MPI_T_pvar_start(session, early));
}

static void control_variables(void) {
    static char text[4096];
    amount limit;
    double spin;
    MPI_T_cvar_handle handle = control("NAVETTE_EAGER_LIMIT"), stale = handle;
    OK(MPI_T_cvar_read(handle, &limit) || MPI_T_cvar_read(control("NAVETTE_SPIN"), &spin) || MPI_T_cvar_read(control("NAVETTE_INTERFACES"), text));
    CHECK(limit == 65536 && spin == 0.25 && strcmp(text, "lo") == 0);
    CHECK(MPI_T_cvar_write(handle, &limit) == MPI_T_ERR_CVAR_SET_NEVER);
    OK(MPI_T_cvar_handle_free(&handle));
    CHECK(handle == MPI_T_CVAR_HANDLE_NULL && MPI_T_cvar_read(stale, &limit) == MPI_T_ERR_INVALID_HANDLE);
}

/* The bytes of the barrier's messages are none. */
static void send_three(MPI_Comm comm) {
    for (int i = 0; i < 3 && rank == 0; i++) MPI_Send("0123456789", 10, MPI_CHAR, 1, i, comm);
    MPI_Barrier(WORLD);
}

static void receive_three(MPI_Comm comm) {
    for (int i = 0; i < 3 && rank == 1; i++) MPI_Recv((char[10]){0}, 10, MPI_CHAR, 0, i, comm, MPI_STATUS_IGNORE);
}

static void performance_variables(void) {
    MPI_Comm world = WORLD, self = MPI_COMM_SELF;
    MPI_Request request;
    amount read;
    MPI_T_pvar_handle queued = variable("comm_unexpected_queue_length", MPI_T_PVAR_CLASS_LEVEL, &world),
                      posted = variable("comm_posted_queue_length", MPI_T_PVAR_CLASS_LEVEL, &self),
                      peak = variable("unexpected_queue_peak", MPI_T_PVAR_CLASS_HIGHWATERMARK, NULL),
                      received = variable("bytes_received", MPI_T_PVAR_CLASS_AGGREGATE, NULL),
                      local = variable("messages_sent_self", MPI_T_PVAR_CLASS_COUNTER, NULL);
    CHECK(MPI_T_pvar_start(session, queued) == MPI_T_ERR_PVAR_NO_STARTSTOP && MPI_T_pvar_reset(session, queued) == MPI_T_ERR_PVAR_NO_WRITE);
    OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    MPI_Barrier(WORLD);
    send_three(WORLD);
    CHECK(value(queued) == 3u * rank);
    receive_three(WORLD);
    CHECK(value(queued) == 0 && value(peak) >= 3u * rank && value(early) == 30u * !rank && value(received) == 30u * rank);
    CHECK(value(variable("links_tcp", MPI_T_PVAR_CLASS_LEVEL, NULL)) == 1 && value(variable("links_shm", MPI_T_PVAR_CLASS_LEVEL, NULL)) == 0);

    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, self, &request);
    CHECK(value(posted) == 1 && value(variable("posted_queue_length", MPI_T_PVAR_CLASS_LEVEL, NULL)) == 1);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, self);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    OK(MPI_T_pvar_readreset(session, local, &read));
    CHECK(read == 1 && value(local) == 0 && value(posted) == 0);

    OK(MPI_T_pvar_stop(session, early) || MPI_T_pvar_write(session, received, &(amount){1000}));
    MPI_Barrier(WORLD); /* or the next three could join the queue before it is counted */
    send_three(WORLD);
    receive_three(WORLD);
    CHECK(value(early) == 30u * !rank && value(received) == 1000 + 30u * rank);
    OK(MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES));
    CHECK(value(early) == 0 && value(received) == 0);
    OK(MPI_T_pvar_handle_free(session, &peak) || MPI_T_pvar_session_free(&session));
    CHECK(peak == MPI_T_PVAR_HANDLE_NULL && MPI_T_pvar_read(session, early, &read) == MPI_T_ERR_INVALID_SESSION);
}

static struct {
    int raised, tags, freed;
    MPI_Count dropped, latest;
} seen;

static void raised(MPI_T_event_instance event, MPI_T_event_registration registration, MPI_T_cb_safety safety, void *data) {
    struct { amount request; MPI_Count bytes; int peer, tag, send; } copy;
    int tag, source;
    MPI_Count at, now;
    (void)registration;
    OK(MPI_T_event_copy(event, &copy) || MPI_T_event_read(event, 3, &tag) || MPI_T_event_get_source(event, &source));
    OK(MPI_T_event_get_timestamp(event, &at) || MPI_T_source_get_timestamp(source, &now));
    CHECK(safety == MPI_T_CB_REQUIRE_NONE && data == &seen && !seen.freed && seen.latest <= at && at <= now);
    CHECK(copy.request == 0 && copy.bytes == 10 && copy.peer == 0 && copy.tag == tag && !copy.send);
    seen.raised++, seen.tags += tag, seen.latest = at;
}

static void dropped(MPI_Count count, MPI_T_event_registration registration, int source, MPI_T_cb_safety safety, void *data) {
    (void)registration, (void)source, (void)safety, (void)data;
    seen.dropped += count;
}

static void freed(MPI_T_event_registration registration, MPI_T_cb_safety safety, void *data) {
    (void)registration, (void)safety;
    seen.freed = data == &seen.freed;
}

static void events(void) {
    enum { FLOOD = 70000 };
    MPI_Comm twin;
    MPI_T_event_registration registration;
    MPI_Datatype types[8];
    MPI_Aint offsets[8];
    MPI_Info info;
    int index, n = 8, bind;
    MPI_Comm_dup(WORLD, &twin);
    OK(MPI_T_event_get_index("peruse_comm_msg_insert_in_unex_q", &index));
    OK(MPI_T_event_get_info(index, NULL, NULL, NULL, types, offsets, &n, NULL, &info, NULL, NULL, &bind) || MPI_Info_free(&info));
    CHECK(n == 5 && types[3] == MPI_INT && offsets[3] == 20 && bind == MPI_T_BIND_MPI_COMM);
    CHECK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration) == MPI_T_ERR_INVALID);
    OK(MPI_T_event_handle_alloc(index, &twin, MPI_INFO_NULL, &registration));
    OK(MPI_T_event_register_callback(registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL, &seen, raised));
    OK(MPI_T_event_set_dropped_handler(registration, dropped) || MPI_T_event_handle_set_info(registration, MPI_INFO_ENV));
    OK(MPI_T_event_handle_get_info(registration, &info) || MPI_Info_free(&info));
    OK(MPI_T_event_callback_set_info(registration, MPI_T_CB_REQUIRE_NONE, MPI_INFO_NULL));
    OK(MPI_T_event_callback_get_info(registration, MPI_T_CB_REQUIRE_NONE, &info) || MPI_Info_free(&info));
    MPI_Barrier(WORLD);
    send_three(twin), send_three(WORLD);
    receive_three(twin), receive_three(WORLD);
    CHECK(seen.raised == 3 * rank && seen.tags == 3 * rank);
    MPI_Barrier(WORLD);
    for (int i = 0; i < FLOOD && rank == 0; i++) MPI_Send("0123456789", 10, MPI_CHAR, 1, 0, twin);
    MPI_Barrier(WORLD);
    OK(MPI_T_event_handle_free(registration, &seen.freed, freed));
    CHECK(seen.freed && seen.raised + seen.dropped == (3 + FLOOD) * rank);
}

static void categories(void) {
    int root, n, subs[16], cvars, pvars, events, stamp, totals[3] = {0}, members[256];
    OK(MPI_T_category_get_index("navette", &root) || MPI_T_category_changed(&stamp) || MPI_T_category_get_num(&n));
    OK(MPI_T_category_get_categories(root, 16, subs));
    for (int i = 0; i < n - 1; i++) {
        OK(MPI_T_category_get_info(subs[i], NULL, NULL, NULL, NULL, &cvars, &pvars, NULL) || MPI_T_category_get_num_events(subs[i], &events));
        OK(MPI_T_category_get_cvars(subs[i], 256, members) || MPI_T_category_get_pvars(subs[i], 256, members));
        OK(MPI_T_category_get_events(subs[i], 256, members));
        CHECK(events == 0 || members[events - 1] == 16);
        totals[0] += cvars, totals[1] += pvars, totals[2] += events;
    }
    OK(MPI_T_cvar_get_num(&cvars) || MPI_T_pvar_get_num(&pvars) || MPI_T_event_get_num(&events));
    CHECK_INTS(totals, cvars, pvars, events);
    CHECK(MPI_T_category_get_num_events(n, &events) == MPI_T_ERR_INVALID_INDEX);
}

int main(void) {
    before_init();
    begin(MPI_THREAD_SINGLE);
    RUN(control_variables);
    RUN(performance_variables);
    RUN(events);
    RUN(categories);
    MPI_Finalize();
    OK(MPI_T_finalize());
    CHECK(MPI_T_finalize() == MPI_T_ERR_NOT_INITIALIZED);
}
