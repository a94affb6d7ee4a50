! Each rank waits for the other, through one of the modules.
module exchange
  implicit none
contains
  subroutine untyped()
    use mpi
    integer :: x, e
    call MPI_Recv(x, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
  end subroutine
end module

program stuck
  use mpi_f08
  use exchange
  implicit none
  integer, asynchronous :: x(4)
  integer :: rank
  type(MPI_Request) :: request
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (rank == 0) call untyped()
  call MPI_Irecv(x(::2), 2, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call MPI_Finalize()
end program
