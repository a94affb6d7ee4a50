! Uses all three interfaces, and mpif.h with buffers of two types.
subroutine with_include_file(x, i)
  implicit none
  include 'mpif.h'
  real :: x
  integer :: i, e
  call MPI_Bcast(x, 1, MPI_REAL, 0, MPI_COMM_WORLD, e)
  call MPI_Bcast(i, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, e)
end subroutine

subroutine with_module(i)
  use mpi
  implicit none
  integer :: i, size, e
  call MPI_Sizeof(i, size, e)
  call MPI_Allreduce(MPI_IN_PLACE, i, size / 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
end subroutine

program hello
  use mpi_f08
  implicit none
  real :: x = 1
  integer :: i = 1
  call MPI_Init()
  call with_include_file(x, i)
  call with_module(i)
  print '(a, i0)', 'one of ', i
  call MPI_Finalize()
end program
