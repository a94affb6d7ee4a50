! A tool replaces the standard's specific procedures, and calls their twins.
module counters
  implicit none
  integer :: barriers = 0, typed_barriers = 0, elements = 0
end module

subroutine MPI_Barrier(comm, ierror)
  use mpi, only: PMPI_Barrier
  use counters
  implicit none
  integer :: comm, ierror
  barriers = barriers + 1
  call PMPI_Barrier(comm, ierror)
end subroutine

subroutine MPI_Barrier_f08(comm, ierror)
  use mpi_f08, only: MPI_Comm, PMPI_Barrier
  use counters
  implicit none
  type(MPI_Comm), intent(in) :: comm
  integer, optional, intent(out) :: ierror
  typed_barriers = typed_barriers + 1
  call PMPI_Barrier(comm, ierror)
end subroutine

subroutine MPI_Ibcast_f08ts(buffer, count, datatype, root, comm, request, ierror)
  use mpi_f08, only: MPI_Comm, MPI_Datatype, MPI_Request, PMPI_Ibcast
  use counters
  implicit none
  type(*), dimension(..), asynchronous :: buffer
  integer, intent(in) :: count, root
  type(MPI_Datatype), intent(in) :: datatype
  type(MPI_Comm), intent(in) :: comm
  type(MPI_Request), intent(out) :: request
  integer, optional, intent(out) :: ierror
  elements = elements + size(buffer)
  call PMPI_Ibcast(buffer, count, datatype, root, comm, request, ierror)
end subroutine

subroutine untyped()
  use mpi, only: MPI_Barrier, MPI_COMM_WORLD
  implicit none
  integer :: e
  call MPI_Barrier(MPI_COMM_WORLD, e)
end subroutine

program profiled
  use mpi_f08, only: MPI_Init, MPI_Finalize, MPI_Barrier, MPI_Ibcast, MPI_Wait, MPI_Comm_rank
  use mpi_f08, only: MPI_Request, MPI_COMM_WORLD, MPI_INTEGER, MPI_STATUS_IGNORE
  use counters
  implicit none
  integer, asynchronous :: grid(3, 4)
  type(MPI_Request) :: request
  integer :: rank
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call untyped()
  call MPI_Barrier(MPI_COMM_WORLD)
  grid = rank
  call MPI_Ibcast(grid(::2, :), 8, MPI_INTEGER, 0, MPI_COMM_WORLD, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call check(barriers == 1 .and. typed_barriers == 1 .and. elements == 8, 'the calls that the tool saw')
  call check(all(grid(::2, :) == 0) .and. all(grid(2, :) == rank), 'a section that passed through the tool')
  call MPI_Finalize()
  print '(a)', 'ok'
end program
