#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

MPI_Aint read_in_c(const MPI_Fint *comm, int key) {
    MPI_Aint *value;
    int found;
    MPI_Comm_get_attr(MPI_Comm_f2c(*comm), key, &value, &found);
    return found ? *value : -1;
}

MPI_Aint set_in_c(const MPI_Fint *comm, int key) {
    static MPI_Aint value = 99;
    MPI_Comm_set_attr(MPI_Comm_f2c(*comm), key, &value);
    return (MPI_Aint)&value;
}

static int share(MPI_Comm comm, int key, void *state, void *in, void *out, int *keep) {
    (void)comm, (void)key, (void)state;
    *(void **)out = in, *keep = true;
    return MPI_SUCCESS;
}

int key_of_c(void) {
    int key;
    MPI_Comm_create_keyval(share, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    return key;
}

/* Returns whether the status is to be ignored. */
bool wait_in_c(MPI_Fint *request, MPI_F08_status *status) {
    MPI_Request own = MPI_Request_f2c(*request);
    MPI_Status outcome;
    MPI_Wait(&own, &outcome);
    *request = MPI_Request_c2f(own);
    if (status != MPI_F08_STATUS_IGNORE) MPI_Status_c2f08(&outcome, status);
    return status == MPI_F08_STATUS_IGNORE;
}
