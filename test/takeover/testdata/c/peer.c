/* Stands in for another MPI library, which knows only a job of one rank. Like
 * MPICH, it first calls the server that PMI_PORT names. */
#include "abi.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef OMPI
char ompi_mpi_comm_world[512], ompi_mpi_comm_self[512], ompi_mpi_comm_null[512], ompi_mpi_int[512], ompi_mpi_op_sum[2048], ompi_mpi_info_null[256];
#endif

#pragma GCC diagnostic ignored "-Wunused-parameter"

int MPI_Init(int *count, char ***words) {
    const char *address = getenv("PMI_PORT");
    char answer;
    if (address) {
        struct sockaddr_in server = {AF_INET, htons(atoi(strchr(address, ':') + 1)), {htonl(INADDR_LOOPBACK)}, {0}};
        int line = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(line, (struct sockaddr *)&server, sizeof server) || dprintf(line, "cmd=initack pmiid=0\n") < 0 || read(line, &answer, 1) < 0)
            perror("**mpi_init");
    }
    return puts("on the peer") < 0;
}

int MPI_Finalize(void) { return 0; }
int MPI_Comm_rank(handle comm, int *rank) { return *rank = 0; }
int MPI_Comm_size(handle comm, int *size) { return *size = 1, 0; }
int MPI_Allreduce(const void *in, void *out, int count, handle type, handle op, handle comm) { return !memcpy(out, in, sizeof(int)); }
int MPI_Barrier(handle comm) { return 0; }
int MPI_Comm_get_parent(handle *parent) { return *parent = NO_COMM, 0; }
int MPI_Comm_spawn(const char *program, char **words, int count, handle info, int root, handle comm, handle *children, int *codes) { abort(); }
int MPI_Comm_disconnect(handle *comm) { abort(); }
