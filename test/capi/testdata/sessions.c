/* This program never calls MPI_Init. */
#include "check.h"

static MPI_Session session;
static MPI_Comm comm;

static void open_session(void) {
    MPI_Group all;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Comm_create_from_group(all, "test", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Group_rank(all, &rank);
    MPI_Group_size(all, &size);
    MPI_Group_free(&all);
    left = (rank + size - 1) % size, right = (rank + 1) % size;
}

static void process_sets(void) {
    char name[64], value[8];
    int count, length = 0, found;
    MPI_Info info;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, NULL);
    CHECK(count >= 2 && length == sizeof "mpi://WORLD");
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, name);
    MPI_Session_get_pset_info(session, name, &info);
    length = sizeof value;
    MPI_Info_get_string(info, "mpi_size", &length, value, &found);
    CHECK(found && atoi(value) == RANKS);
    MPI_Info_free(&info);
    FAILS(MPI_ERR_ARG, MPI_Session_get_pset_info(session, "mpi://NOBODY", &info));
}

static int raised;

static void note(MPI_Session *object, int *code, ...) { raised = *object == session ? *code : -1; }

static void error_handlers(void) {
    MPI_Errhandler handler;
    MPI_Session_create_errhandler(note, &handler);
    MPI_Session_set_errhandler(session, handler);
    MPI_Session_call_errhandler(session, MPI_ERR_OTHER);
    CHECK(raised == MPI_ERR_OTHER);
    MPI_Session_set_errhandler(session, MPI_ERRORS_RETURN);
    MPI_Errhandler_free(&handler);
}

static void buffered_sends(void) {
    static char room[4096];
    void *detached;
    int got, length;
    MPI_Session_attach_buffer(session, room, sizeof room);
    CHECK(MPI_Bsend(&rank, 1, MPI_INT, right, 0, comm) == MPI_SUCCESS);
    MPI_Recv(&got, 1, MPI_INT, left, 0, comm, MPI_STATUS_IGNORE);
    MPI_Session_detach_buffer(session, &detached, &length);
    CHECK(got == left && detached == room && length == sizeof room);
}

static void partitions(void) {
    int out[6] = {0}, in[6], arrived = 0;
    MPI_Request pair[2];
    MPI_Psend_init(out, 3, 2, MPI_INT, right, 1, comm, MPI_INFO_NULL, &pair[0]);
    MPI_Precv_init(in, 2, 3, MPI_INT, left, 1, comm, MPI_INFO_NULL, &pair[1]);
    for (int run = 0; run < 2; run++) {
        for (int i = 0; i < 6; i++) out[i] = 100 * rank + 10 * run + i;
        MPI_Startall(2, pair);
        MPI_Pready_list(1, (int[]){2}, pair[0]);
        MPI_Pready_range(0, 1, pair[0]);
        do MPI_Parrived(pair[1], 1, &arrived);
        while (!arrived);
        CHECK(in[5] == 100 * left + 10 * run + 5);
        MPI_Waitall(2, pair, MPI_STATUSES_IGNORE);
        CHECK(in[0] == 100 * left + 10 * run);
    }
    MPI_Request_free(&pair[0]);
    MPI_Request_free(&pair[1]);
}

#define IN_A_SESSION(step) (open_session(), step(), MPI_Comm_free(&comm), MPI_Session_finalize(&session), rank == 0 && puts(#step))

/* MPICH 5 fails at random when a session follows the end of all others, so one stays open unless there is an argument. */
int main(int argc, char **argv) {
    int initialized;
    MPI_Session outer;
    (void)argv;
    if (argc == 1) MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &outer);
    IN_A_SESSION(process_sets);
    IN_A_SESSION(error_handlers);
    IN_A_SESSION(buffered_sends);
    IN_A_SESSION(partitions);
    if (argc == 1) MPI_Session_finalize(&outer);
    MPI_Initialized(&initialized);
    CHECK(!initialized && session == MPI_SESSION_NULL);
}
