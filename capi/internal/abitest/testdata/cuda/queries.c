/* Prints what the library says of GPUs. With an argument it makes that mistake instead. */
#define _GNU_SOURCE
#include "memory.h"

#include <link.h>

int MPIX_Query_cuda_support(void), MPIX_Query_rocm_support(void), MPIX_GPU_query_support(int, int *);

static int searches;

/* This is how the library looks for the driver. */
int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *state) {
    searches++;
    return ((__typeof__(dl_iterate_phdr) *)dlsym(RTLD_NEXT, "dl_iterate_phdr"))(visit, state);
}

static int searches_for_host_buffers(void) {
    int before = searches, got;
    MPI_Allreduce(&rank, &got, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &got, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    return searches - before;
}

/* A library that the program loads costs one search, and can still be unloaded. */
static void host_buffers_cost_no_search(void) {
    CHECK(searches > 0);
    for (int round = 0; round < 3; round++) {
        void *library = dlopen("libanl.so.1", RTLD_NOW);
        CHECK(library);
        searches_for_host_buffers();
        CHECK(searches_for_host_buffers() == 0);
        dlclose(library);
        CHECK(searches_for_host_buffers() == 0 && !dlopen("libanl.so.1", RTLD_NOW | RTLD_NOLOAD));
    }
}

static void print_kinds(const char *of, MPI_Info info) {
    char kinds[256];
    int room = sizeof kinds, found;
    MPI_Info_get_string(info, "mpi_memory_alloc_kinds", &room, kinds, &found);
    printf("%s %s\n", of, found ? kinds : "none");
}

static void print_kinds_of_objects(MPI_Comm comm) {
    MPI_Info info;
    MPI_Win window;
    MPI_Comm_get_info(comm, &info), print_kinds("comm", info);
    MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window);
    MPI_Win_get_info(window, &info), print_kinds("window", info);
    MPI_Win_free(&window);
}

static void print_kinds_of_session(void) {
    MPI_Info info;
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_memory_alloc_kinds", "rocm,cuda:managed,cuda:other");
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_get_info(session, &info), print_kinds("session", info);
    MPI_Group_from_session_pset(session, "mpi://SELF", &group);
    MPI_Comm_create_from_group(group, "kinds", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    print_kinds_of_objects(comm);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

static void make_mistake(const char *mistake) {
    char host[4096];
    void *library = dlopen("libanl.so.1", RTLD_NOW);
    searches_for_host_buffers();
    dlclose(library); /* so that the number of libraries is the same with the driver */
    load_driver(0);
    char *device = allocate(DEVICE, 2 << 20);
    if (strcmp(mistake, "touch") == 0) *(volatile char *)device = 0;
    if (strstr(mistake, "overrun")) device += (2 << 20) - 8;
    MPI_Datatype type = MPI_BYTE;
    if (strstr(mistake, "MPI_BOTTOM")) {
        MPI_Type_create_hindexed_block(1, 1, &(MPI_Aint){(MPI_Aint)device}, MPI_BYTE, &type), MPI_Type_commit(&type);
        device = MPI_BOTTOM;
    }
    MPI_Sendrecv(device, sizeof host, type, 0, 0, host, sizeof host, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int answers[3];
    begin(MPI_THREAD_SINGLE);
    if (argc == 2) return make_mistake(argv[1]), MPI_Finalize();
    host_buffers_cost_no_search();
    print_kinds("environment", MPI_INFO_ENV);
    print_kinds_of_objects(WORLD);
    printf("loaded %d\n", dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD) != NULL);
    for (int type = 0; type < 3; type++) CHECK(MPIX_GPU_query_support(type, &answers[type]) == MPI_SUCCESS);
    printf("support %d %d %d %d %d\n", MPIX_Query_cuda_support(), answers[0], answers[1], answers[2], MPIX_Query_rocm_support());
    FAILS(MPI_ERR_ARG, MPIX_GPU_query_support(9, answers));
    print_kinds_of_session();
    return MPI_Finalize();
}
