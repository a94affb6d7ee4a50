/* A spawned child fails as the argument says. Unless it has disconnected, its parents make no more calls. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    int is_child = other != MPI_COMM_NULL, apart = !strcmp(argv[1], "disconnect");
    if (!is_child) MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    if (apart) MPI_Comm_disconnect(&other);
    if (!is_child) {
        while (!apart) pause();
        return MPI_Finalize();
    }
    printf("last words\n");
    if (strcmp(argv[1], "handler")) MPI_Abort(apart ? MPI_COMM_WORLD : other, 7);
    MPI_Comm_set_errhandler(other, MPI_ERRORS_ABORT);
    return MPI_Send(NULL, 0, MPI_INT, 99, 0, other);
}
