/* Makes the mistakes of mistakes.f90, and prints their messages. */
#include <mpi.h>
#include <stdio.h>

static void explain(int code) {
    char message[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, message, &length);
    puts(message);
}

int main(void) {
    int x = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    explain(MPI_Send(&x, -3, MPI_INTEGER, 0, 0, MPI_COMM_WORLD));
    explain(MPI_Send(&x, 1, (MPI_Datatype)MPI_SUM, 0, 0, MPI_COMM_WORLD));
    explain(MPI_Comm_rank((MPI_Comm)12345, &x));
    explain(MPI_Barrier(MPI_COMM_NULL));
    explain(MPI_Waitall(-1, &(MPI_Request){MPI_REQUEST_NULL}, MPI_STATUSES_IGNORE));
    explain(MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_TAG_UB, NULL));
    return MPI_Finalize();
}
