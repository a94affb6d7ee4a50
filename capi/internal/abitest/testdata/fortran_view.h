static void fortran_view(void) {
    MPI_Comm comm;
    MPI_Datatype pair;
    MPI_Request request;
    MPI_Status status, back;
    MPI_Fint fortran_status[8];
    int data[2] = {0};
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(comm)) == comm && MPI_Comm_f2c(MPI_Comm_c2f(WORLD)) == WORLD);
    CHECK(MPI_Type_f2c(MPI_Type_c2f(pair)) == pair && MPI_Type_f2c(MPI_Type_c2f(MPI_DOUBLE_INT)) == MPI_DOUBLE_INT);
    CHECK(MPI_File_f2c(MPI_File_c2f(MPI_FILE_NULL)) == MPI_FILE_NULL && MPI_Op_f2c(MPI_Op_c2f(MPI_MAXLOC)) == MPI_MAXLOC);
    MPI_Irecv(data, 1, pair, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
    request = MPI_Request_f2c(MPI_Request_c2f(request));
    MPI_Send((int[]){4, 5}, 2, MPI_INT, 0, 9, comm);
    MPI_Wait(&request, &status);
    MPI_Status_c2f(&status, fortran_status);
    MPI_Status_f2c(fortran_status, &back);
    CHECK(request == MPI_REQUEST_NULL && data[1] == 5 && back.MPI_TAG == 9 && count_of(&back, MPI_INT) == 2);
    MPI_Type_free(&pair);
    MPI_Comm_free(&comm);
}
