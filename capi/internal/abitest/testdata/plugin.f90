! Fortran that a C program loads after MPI, so that its common blocks come late.
subroutine count_ranks(total, status) bind(C)
  use, intrinsic :: iso_c_binding, only: c_int, c_intptr_t
  implicit none
  include 'mpif.h'
  integer(c_int) :: total
  integer(c_intptr_t) :: status
  integer :: ierror
  total = 1
  status = loc(MPI_STATUS_IGNORE)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
end subroutine
