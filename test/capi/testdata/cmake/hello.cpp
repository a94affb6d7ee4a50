#include <mpi.h>

#include <cstdio>

static void throw_code(MPI_Comm *, int *code, ...) { throw *code; }

int main(int argc, char **argv) {
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Errhandler handler;
    MPI_Init(&argc, &argv);
    MPI_Get_library_version(version, &length);
    MPI_Comm_create_errhandler(throw_code, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        MPI_Send(nullptr, 0, MPI_INT, 99, 0, MPI_COMM_WORLD);
    } catch (int code) {
        std::printf("%.7s threw %s\n", version, code == MPI_ERR_RANK ? "MPI_ERR_RANK" : "another code");
    }
    return MPI_Finalize();
}
