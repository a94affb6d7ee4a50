! Calls an extension of MPICH's that Navette lacks.
program stream
  implicit none
  include 'mpif.h'
  integer :: made, ierror
  call MPI_Init(ierror)
  call MPIX_Stream_create(MPI_INFO_NULL, made, ierror)
  call MPI_Finalize(ierror)
end program
