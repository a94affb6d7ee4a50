/* Runs on sites of 1, 2 and 1 ranks. The last site gives it an argument, which makes it a second program. */
#include "check.h"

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

int main(void) {
    begin(MPI_THREAD_SINGLE);
    RUN(layout);
    return MPI_Finalize();
}
