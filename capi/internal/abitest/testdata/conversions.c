/* What the peers' ABIs spell in their own way. Without an argument, it keeps to what the peers themselves do. */
#include "check.h"

#include "fortran_view.h"

#include <sys/stat.h>
#include <unistd.h>

static void predefined_attributes(void) {
    int *value, found;
    MPI_Win window;
    void *base;
    MPI_Comm_get_attr(WORLD, MPI_IO, &value, &found);
    CHECK(found && *value == MPI_ANY_SOURCE);
    MPI_Comm_get_attr(WORLD, MPI_HOST, &value, &found);
    CHECK(!found || *value == MPI_PROC_NULL);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &value, &found);
    CHECK(found && *value == MPI_WIN_FLAVOR_ALLOCATE);
    MPI_Win_get_attr(window, MPI_WIN_MODEL, &value, &found);
    CHECK(found && *value == MPI_WIN_UNIFIED);
    MPI_Win_free(&window);
}

static void a_block_of_nineteen_is_no_default(void) {
    MPI_Datatype type, element;
    int integers[12], bytes;
    int distribs[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK}, dargs[] = {19, MPI_DISTRIBUTE_DFLT_DARG};
    MPI_Type_create_darray(2, 1, 2, (int[]){20, 3}, distribs, dargs, (int[]){2, 1}, MPI_ORDER_FORTRAN, MPI_CHAR, &type);
    MPI_Type_size(type, &bytes);
    CHECK(bytes == 3);
    MPI_Type_get_contents(type, 12, 0, 1, integers, (MPI_Aint[1]){0}, &element);
    CHECK_INTS(integers, 2, 1, 2, 20, 3, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK, 19, MPI_DISTRIBUTE_DFLT_DARG, 2, 1, MPI_ORDER_FORTRAN);
    CHECK(element == MPI_CHAR);
    MPI_Type_free(&type);
}

static void version_and_status_fields(void) {
    int version, subversion;
    MPI_Get_version(&version, &subversion);
    CHECK(version >= MPI_VERSION && (MPI_VERSION >= 4 || 10 * version + subversion <= 40));
#if MPI_VERSION >= 5
    int source, tag, error;
    MPI_Status status = {.MPI_SOURCE = MPI_PROC_NULL, .MPI_TAG = MPI_ANY_TAG, .MPI_ERROR = MPI_ERR_TRUNCATE};
    MPI_Status_get_source(&status, &source), MPI_Status_get_tag(&status, &tag), MPI_Status_get_error(&status, &error);
    CHECK(source == MPI_PROC_NULL && tag == MPI_ANY_TAG && error == MPI_ERR_TRUNCATE);
#endif
}

static void removed_calls(void) {
    MPI_Datatype type;
    MPI_Aint lb, ub, extent, address;
    MPI_Errhandler handler;
    MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-4, 0, 20}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &type);
    MPI_Type_lb(type, &lb), MPI_Type_ub(type, &ub), MPI_Type_extent(type, &extent);
    CHECK(lb == -4 && ub == 20 && extent == 24);
    MPI_Type_free(&type);
    MPI_Address(&lb, &address);
    CHECK(address == (MPI_Aint)&lb);
    MPI_Errhandler_get(WORLD, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
}

static void long_arrays(void) {
    enum { N = 1000 };
    static MPI_Request requests[2 * N];
    static MPI_Status statuses[2 * N];
    static int in[N], out[N];
    for (int i = 0; i < N; i++) {
        out[i] = i;
        MPI_Irecv(&in[i], 1, MPI_INT, i % 7 ? left : MPI_PROC_NULL, i, WORLD, &requests[i]);
        MPI_Isend(&out[i], 1, MPI_INT, i % 7 ? right : MPI_PROC_NULL, i, WORLD, &requests[N + i]);
    }
    MPI_Waitall(2 * N, requests, statuses);
    for (int i = 0; i < N; i++) {
        CHECK(requests[i] == MPI_REQUEST_NULL && requests[N + i] == MPI_REQUEST_NULL);
        if (i % 7) CHECK(in[i] == i && statuses[i].MPI_TAG == i && statuses[i].MPI_SOURCE == left);
        else CHECK(count_of(&statuses[i], MPI_INT) == 0);
    }
}

static void a_status_keeps_what_a_call_does_not_set(void) {
    MPI_Status status = {.MPI_SOURCE = 71, .MPI_TAG = 72, .MPI_ERROR = 73};
    MPI_Count count;
    int flag;
    MPI_Status_set_cancelled(&status, 1);
    MPI_Status_set_elements_x(&status, MPI_BYTE, (MPI_Count)5 << 31);
    MPI_Get_elements_x(&status, MPI_BYTE, &count);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag && count == (MPI_Count)5 << 31 && status.MPI_SOURCE == 71 && status.MPI_TAG == 72 && status.MPI_ERROR == 73);
    MPI_Recv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
}

static void null_ranks(void) {
    MPI_Group world, self;
    int ranks[3];
    MPI_Comm_group(WORLD, &world), MPI_Comm_group(MPI_COMM_SELF, &self);
    MPI_Group_translate_ranks(world, 3, (int[]){rank, MPI_PROC_NULL, right}, self, ranks);
    CHECK_INTS(ranks, 0, MPI_PROC_NULL, MPI_UNDEFINED);
    MPI_Group_free(&world), MPI_Group_free(&self);
}

static void strings_fit_the_header(void) {
    char name[200] = {0};
    struct { char text[MPI_MAX_OBJECT_NAME], guard; } got = {.guard = '!'};
    int length;
    MPI_Comm_set_name(MPI_COMM_SELF, memset(name, 'x', sizeof name - 1));
    MPI_Comm_get_name(MPI_COMM_SELF, got.text, &length);
    CHECK(got.guard == '!' && length == MPI_MAX_OBJECT_NAME - 1 && length == (int)strlen(got.text));
}

static void ignored_handles_may_be_anything(void) {
    int all[RANKS];
    MPI_Gather(&rank, 1, MPI_INT, all, 1, rank == 0 ? MPI_INT : (MPI_Datatype)(intptr_t)0x12345678, 0, WORLD);
    if (rank == 0) CHECK_INTS(all, 0, 1, 2, 3);
}

/* Open MPI lets these pass, and MPICH does not. */
static void breaches_that_open_mpi_accepts(void) {
#ifdef OPEN_MPI
    int all[RANKS] = {0}, sum = rank;
    unsigned char mine = (unsigned char)(80 * rank), most;
    all[rank] = 10 + rank;
    MPI_Allgather(&all[rank], 1, MPI_INT, all, 1, MPI_INT, WORLD);
    CHECK_INTS(all, 10, 11, 12, 13);
    all[0] = rank;
    MPI_Gather(all, 1, MPI_INT, all, 1, MPI_INT, 0, WORLD);
    if (rank == 0) CHECK_INTS(all, 0, 1, 2, 3);
    MPI_Allreduce(&sum, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Allreduce(&mine, &most, 1, MPI_BYTE, MPI_MAX, WORLD);
    CHECK(sum == 6 && most == 240);
#endif
}

#if defined(MPIX_COMM_TYPE_NEIGHBORHOOD) && !defined(OPEN_MPI)
/* Returns the size of this rank's part, times 10, plus its rank there; or -1 for no part. */
static int neighborhood(int type, const char *hint, const char *value) {
    MPI_Info info;
    MPI_Comm part;
    int members, place;
    MPI_Info_create(&info);
    MPI_Info_set(info, hint, value);
    CHECK(MPI_Comm_split_type(WORLD, type, -rank, info, &part) == MPI_SUCCESS);
    MPI_Info_free(&info);
    if (part == MPI_COMM_NULL) return -1;
    MPI_Comm_size(part, &members), MPI_Comm_rank(part, &place);
    MPI_Comm_free(&part);
    return 10 * members + place;
}

static void neighbors_share_a_directory(void) {
    const int type = MPIX_COMM_TYPE_NEIGHBORHOOD;
    const char *hint = "nbhd_common_dirname";
    char top[] = "/tmp/neighborsXXXXXX", *start = getcwd(NULL, 0);
    CHECK(rank > 0 || (mkdtemp(top) && chdir(top) == 0 && mkdir("0", 0700) == 0 && mkdir("1", 0700) == 0 && mkdir("2", 0700) == 0));
    MPI_Bcast(top, sizeof top, MPI_CHAR, 0, WORLD);
    CHECK(chdir(top) == 0 && chdir((char[]){"0121"[rank], 0}) == 0);
    CHECK(neighborhood(type, hint, top) == 43 - rank);
    CHECK(neighborhood(type, hint, ".") == (rank % 2 ? 21 - rank / 2 : 10));
    CHECK(neighborhood(type, hint, "absent") == 43 - rank);
    CHECK(neighborhood(rank ? type : MPI_UNDEFINED, hint, top) == (rank ? 33 - rank : -1));
    CHECK(neighborhood(type, hint, rank == 2 ? "." : top) == -1);
    CHECK(neighborhood(type, "network_topo", "switch_level:2") == -1);
    CHECK(rank > 0 || (rmdir("../1") == 0 && rmdir("../2") == 0 && rmdir("../0") == 0 && rmdir(top) == 0)); /* so no file is left */
    CHECK(chdir(start) == 0);
    free(start);
}
#else
static void neighbors_share_a_directory(void) {}
#endif

static void added_classes(void) {
    int *last, found, class;
    MPI_Add_error_class(&class);
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK(found && class > MPI_ERR_LASTCODE && *last == class && class_of(class) == class);
    CHECK(class_of(MPI_ERR_PROC_ABORTED) == MPI_ERR_PROC_ABORTED);
}

static void mistakes(void) {
    char text[MPI_MAX_ERROR_STRING];
    int n, major, minor;
    MPI_File file;
    return_errors();
    int code = MPI_Comm_size((MPI_Comm)MPI_INT, &n);
    MPI_Error_string(code, text, &n);
    CHECK(code == MPI_ERR_COMM && strstr(text, "is an MPI_Datatype"));
    FAILS(MPI_ERR_COMM, MPI_Barrier((MPI_Comm)(intptr_t)258));
    FAILS(MPI_ERR_COMM, MPI_Barrier(MPI_Comm_f2c(77)));
    FAILS(MPI_ERR_COMM, MPI_Alltoallw(&n, &n, &n, (MPI_Datatype[]){MPI_INT}, text, &n, &n, (MPI_Datatype[]){MPI_INT}, MPI_COMM_NULL));
    FAILS(MPI_ERR_ARG, MPI_Comm_dup(MPI_COMM_SELF, NULL));
    FAILS(MPI_ERR_AMODE, MPI_File_open(MPI_COMM_SELF, "/dev/null", MPI_MODE_RDONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file));
    for (int dest = -5; dest < 0; dest++)
        FAILS(dest == MPI_PROC_NULL ? MPI_SUCCESS : MPI_ERR_RANK, MPI_Send(NULL, 0, MPI_INT, dest, 0, WORLD));
    for (int tag = -3; tag < 0; tag++)
        FAILS(tag == MPI_ANY_TAG ? MPI_SUCCESS : MPI_ERR_TAG, MPI_Iprobe(0, tag, WORLD, &n, MPI_STATUS_IGNORE));
    extern int MPI_Abi_get_version(int *, int *) __attribute__((weak)); /* which Open MPI lacks */
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == -1 && minor == -1);
}

int main(int argc, char **argv) {
    (void)argv;
    begin(MPI_THREAD_SINGLE);
    RUN(fortran_view);
    RUN(predefined_attributes);
    RUN(a_block_of_nineteen_is_no_default);
    RUN(version_and_status_fields);
    RUN(removed_calls);
    RUN(long_arrays);
    RUN(a_status_keeps_what_a_call_does_not_set);
    RUN(null_ranks);
    RUN(breaches_that_open_mpi_accepts);
    RUN(ignored_handles_may_be_anything);
    if (argc > 1) RUN(strings_fit_the_header), RUN(added_classes), RUN(neighbors_share_a_directory), RUN(mistakes);
    return MPI_Finalize();
}
