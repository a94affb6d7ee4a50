/* Runs on sites of 1, 2 and 1 ranks. The last site gives it an argument, which makes it a second program. */
#include "check.h"

#include <mpi-ext.h>

static void layout(void) {
    const int site_sizes[RANKS] = {1, 2, 2, 1}, site_ranks[RANKS] = {0, 0, 1, 0}, programs[RANKS] = {0, 0, 0, 1};
    const char *names[RANKS] = {"a", "b", "b", "c"};
    MPI_Info info;
    MPI_Comm site;
    int value, *program, found;

    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_hw_resource_type", "site");
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, info, &site);
    MPI_Info_free(&info);
    MPI_Comm_size(site, &value);
    CHECK(value == site_sizes[rank]);
    MPI_Comm_rank(site, &value);
    CHECK(value == site_ranks[rank]);
    MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, site);
    CHECK(value == (site_sizes[rank] == 2 ? 1 + 2 : rank));
    MPI_Comm_free(&site);

    MPI_Comm_get_attr(WORLD, MPI_APPNUM, &program, &found);
    CHECK(found && *program == programs[rank]);
    CHECK(strcmp(getenv("NAVETTE_SITE"), names[rank]) == 0);
}

static int says(MPI_Info info, const char *key, const char *want) {
    char value[32];
    int length = sizeof value, found;
    MPI_Info_get_string(info, key, &length, value, &found);
    return found && strcmp(value, want) == 0;
}

static void other_ranks(void) {
    const char *sites[RANKS] = {"0", "1", "1", "2"};
    MPI_Info info;
    for (int other = 0; other < size; other++) {
        MPIX_Comm_locate(WORLD, other, &info);
        CHECK(says(info, "site", sites[other]) && says(info, "program", other == 3 ? "1" : "0"));
        CHECK(says(info, "path", other == rank ? "process" : *sites[other] == *sites[rank] ? "shm" : "relay"));
        MPI_Info_free(&info);
    }
    return_errors();
    FAILS(MPI_ERR_RANK, MPIX_Comm_locate(WORLD, size, &info));
    FAILS(MPI_ERR_ARG, MPIX_Comm_locate(WORLD, 0, NULL));
}

int main(void) {
    begin(MPI_THREAD_SINGLE);
    RUN(layout);
    RUN(other_ranks);
    return MPI_Finalize();
}
