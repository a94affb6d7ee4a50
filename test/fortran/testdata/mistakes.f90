! Makes the mistakes of mistakes.c, and prints their messages.
program mistakes
  use mpi
  implicit none
  integer :: e, x, request
  call MPI_Init(e)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, e)
  call MPI_Send(x, -3, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, e)
  call explain()
  call MPI_Send(x, 1, MPI_SUM, 0, 0, MPI_COMM_WORLD, e)
  call explain()
  call MPI_Comm_rank(12345, x, e)
  call explain()
  call MPI_Barrier(MPI_COMM_NULL, e)
  call explain()
  request = MPI_REQUEST_NULL
  call MPI_Waitall(-1, [request], MPI_STATUSES_IGNORE, e)
  call explain()
  call MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_TAG_UB, 0_8, e)
  call explain()
  call MPI_Finalize(e)
contains
  subroutine explain()
    character(MPI_MAX_ERROR_STRING) :: message
    integer :: length, ignored
    call MPI_Error_string(e, message, length, ignored)
    print '(a)', message(:length)
  end subroutine
end program
