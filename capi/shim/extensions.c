/* The entry points of mpi-ext.h. Each crosses into Go, whose table extensions has this order. */
#include "shim.h"

#pragma GCC visibility push(default)
#include "../include/mpi-ext.h"
#pragma GCC visibility pop

enum { REVOKE, IS_REVOKED, SHRINK, ISHRINK, AGREE, IAGREE, GET_FAILED, ACK_FAILED, FAILURE_ACK, FAILURE_GET_ACKED, LOCATE };

#define EXTENSION(name, parameters, place, ...)                                                \
    int PMPIX_##name parameters { return cross(NAVETTE_CALL_EXTENSIONS - place, (word[4]){__VA_ARGS__}); } \
    extern __typeof__(PMPIX_##name) MPIX_##name __attribute__((weak, alias("PMPIX_" #name)))

EXTENSION(Comm_revoke, (MPI_Comm comm), REVOKE, (word)comm);
EXTENSION(Comm_is_revoked, (MPI_Comm comm, int *flag), IS_REVOKED, (word)comm, (word)flag);
EXTENSION(Comm_shrink, (MPI_Comm comm, MPI_Comm *made), SHRINK, (word)comm, (word)made);
EXTENSION(Comm_ishrink, (MPI_Comm comm, MPI_Comm *made, MPI_Request *request), ISHRINK, (word)comm, (word)made, (word)request);
EXTENSION(Comm_agree, (MPI_Comm comm, int *flag), AGREE, (word)comm, (word)flag);
EXTENSION(Comm_iagree, (MPI_Comm comm, int *flag, MPI_Request *request), IAGREE, (word)comm, (word)flag, (word)request);
EXTENSION(Comm_get_failed, (MPI_Comm comm, MPI_Group *failed), GET_FAILED, (word)comm, (word)failed);
EXTENSION(Comm_ack_failed, (MPI_Comm comm, int wanted, int *count), ACK_FAILED, (word)comm, wanted, (word)count);
EXTENSION(Comm_failure_ack, (MPI_Comm comm), FAILURE_ACK, (word)comm);
EXTENSION(Comm_failure_get_acked, (MPI_Comm comm, MPI_Group *failed), FAILURE_GET_ACKED, (word)comm, (word)failed);
EXTENSION(Comm_locate, (MPI_Comm comm, int rank, MPI_Info *info), LOCATE, (word)comm, rank, (word)info);
