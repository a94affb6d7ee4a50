/* One rank. What the standard leaves undefined, Navette refuses. */
#include "check.h"

static int says(int code, const char *words) {
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    return strstr(text, words) != NULL;
}

static void stale_handles(void) {
    int n;
    MPI_Comm comm, old_comm;
    MPI_Datatype type, old_type;
    MPI_Request request, old_request;
    MPI_Comm_dup(WORLD, &comm), old_comm = comm, MPI_Comm_free(&comm), MPI_Comm_dup(WORLD, &comm);
    FAILS(MPI_ERR_COMM, MPI_Comm_rank(old_comm, &n));
    CHECK(says(MPI_Comm_free(&old_comm), "has been freed"));
    MPI_Type_dup(MPI_INT, &type), old_type = type, MPI_Type_free(&type), MPI_Type_dup(MPI_CHAR, &type);
    FAILS(MPI_ERR_TYPE, MPI_Send(&n, 1, old_type, 0, 0, WORLD));
    MPI_Ibarrier(WORLD, &request), old_request = request, MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_Ibarrier(WORLD, &request);
    FAILS(MPI_ERR_REQUEST, MPI_Wait(&old_request, MPI_STATUS_IGNORE));
    FAILS(MPI_ERR_REQUEST, MPI_Waitall(2, (MPI_Request[]){request, old_request}, MPI_STATUSES_IGNORE));
    CHECK(MPI_Waitall(2, (MPI_Request[]){request, request}, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
}

static void wrong_kinds(void) {
    int n;
    MPI_Group group;
    MPI_Comm_group(WORLD, &group);
    CHECK(says(MPI_Comm_size((MPI_Comm)group, &n), "is an MPI_Group, where an MPI_Comm is needed"));
    FAILS(MPI_ERR_TYPE, MPI_Type_size((MPI_Datatype)WORLD, &n));
    FAILS(MPI_ERR_OP, MPI_Allreduce(MPI_IN_PLACE, &n, 1, MPI_INT, (MPI_Op)MPI_INT, WORLD));
    FAILS(MPI_ERR_INFO, MPI_Info_get_nkeys((MPI_Info)group, &n));
    FAILS(MPI_ERR_ERRHANDLER, MPI_Comm_set_errhandler(WORLD, (MPI_Errhandler)group));
    FAILS(MPI_ERR_GROUP, MPI_Group_size((MPI_Group)&n, &n));
    FAILS(MPI_ERR_COMM, MPI_Comm_size(0, &n));
    FAILS(MPI_ERR_COMM, MPI_Barrier((MPI_Comm)-1));
    FAILS(MPI_ERR_COMM, MPI_Barrier(MPI_Comm_fromint(123456789)));
}

static void null_and_fake_addresses(void) {
    int n = 1;
    MPI_Datatype type = MPI_INT;
    FAILS(MPI_ERR_ARG, MPI_Isend(&n, 1, MPI_INT, 0, 0, WORLD, NULL));
    FAILS(MPI_ERR_ARG, MPI_Wait(NULL, MPI_STATUS_IGNORE));
    FAILS(MPI_ERR_ARG, MPI_Waitall(1, NULL, MPI_STATUSES_IGNORE));
    FAILS(MPI_ERR_ARG, MPI_Get_count(MPI_STATUS_IGNORE, MPI_INT, &n));
    FAILS(MPI_ERR_ARG, MPI_Get_version(NULL, &n));
    FAILS(MPI_ERR_ARG, MPI_Comm_set_name(WORLD, NULL));
    FAILS(MPI_ERR_ARG, MPI_Allgatherv(&n, 1, MPI_INT, &type, NULL, NULL, MPI_INT, WORLD));
    FAILS(MPI_ERR_COUNT, MPI_Waitall(-1, NULL, MPI_STATUSES_IGNORE));
    FAILS(MPI_ERR_BUFFER, MPI_Allgatherv(&n, 1, MPI_INT, NULL, &n, (int[]){0}, MPI_INT, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Send(MPI_IN_PLACE, 1, MPI_INT, 0, 0, WORLD));
    FAILS(MPI_ERR_BUFFER, MPI_Allreduce(&n, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD));
    FAILS(MPI_ERR_TYPE, MPI_Type_free(&type));
    FAILS(MPI_ERR_BASE, MPI_Free_mem(&n));
    FAILS(MPI_ERR_NO_MEM, MPI_Alloc_mem((MPI_Aint)1 << 62, MPI_INFO_NULL, &type));
    FAILS(MPI_ERR_OTHER, MPI_Init(NULL, NULL));
}

static void misused_requests(void) {
    int n;
    MPI_Request request;
    MPI_Irecv(&n, 1, MPI_INT, 0, 0, WORLD, &request);
    FAILS(MPI_ERR_REQUEST, MPI_Start(&request));
    FAILS(MPI_ERR_REQUEST, MPI_Grequest_complete(request));
    MPI_Cancel(&request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Recv_init(&n, 1, MPI_INT, 0, 0, WORLD, &request), MPI_Start(&request);
    FAILS(MPI_ERR_REQUEST, MPI_Start(&request));
    MPI_Cancel(&request), MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_Request_free(&request);
    FAILS(MPI_ERR_REQUEST, MPI_Request_free(&request));
    FAILS(MPI_ERR_RANK, MPI_Send_init(&n, 1, MPI_INT, 5, 0, WORLD, &request));
    FAILS(MPI_ERR_RANK, MPI_Isend(&n, 1, MPI_INT, 5, 0, WORLD, &request));
    CHECK(request == MPI_REQUEST_NULL);
}

static void ports_and_spawns(void) {
    MPI_Comm other, world = WORLD;
    FAILS(MPI_ERR_ARG, MPI_Open_port(MPI_INFO_NULL, NULL));
    FAILS(MPI_ERR_ARG, MPI_Comm_accept(NULL, MPI_INFO_NULL, 0, WORLD, &other));
    FAILS(MPI_ERR_ARG, MPI_Comm_spawn(NULL, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE));
    FAILS(MPI_ERR_ARG, MPI_Comm_spawn("true", MPI_ARGV_NULL, -1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE));
    FAILS(MPI_ERR_ARG, MPI_Comm_spawn_multiple(2, NULL, MPI_ARGVS_NULL, NULL, NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE));
    FAILS(MPI_ERR_ROOT, MPI_Comm_connect("port", MPI_INFO_NULL, 1, WORLD, &other));
    FAILS(MPI_ERR_COMM, MPI_Comm_disconnect(&world));
    FAILS(MPI_ERR_OTHER, MPI_Comm_join(-1, &other));
    FAILS(MPI_ERR_PORT, MPI_Close_port("port"));
    CHECK(MPI_Comm_connect("port", MPI_INFO_NULL, 0, WORLD, &other) == MPI_ERR_PORT);
    CHECK(says(MPI_ERR_PORT, "not the name of a port"));
}

/* A profiling tool replaces a function and reaches the library through its twin. */
static int barriers;

int MPI_Barrier(MPI_Comm comm) { return barriers++, PMPI_Barrier(comm); }

int main(void) {
    begin(MPI_THREAD_SINGLE);
    return_errors();
    RUN(stale_handles);
    RUN(wrong_kinds);
    RUN(null_and_fake_addresses);
    RUN(misused_requests);
    RUN(ports_and_spawns);
    CHECK(barriers == 7);
    return MPI_Finalize();
}
