! An 8-byte ping-pong on two ranks, from C and through both modules. They take turns
! within one job, so that all have the same cores. mpif.h makes the same calls as the module mpi.
!
!   mpicc -O2 -c pingpong.c -o c.o && mpifort -O2 pingpong.f90 c.o && mpiexec -n 2 ./a.out
subroutine with_mpi(rank, rounds)
  use mpi
  implicit none
  integer, intent(in) :: rank, rounds
  real(8) :: x(1) = 0
  integer :: i, e
  do i = 1, rounds
    if (rank == 0) call MPI_Send(x, 1, MPI_REAL8, 1, 0, MPI_COMM_WORLD, e)
    call MPI_Recv(x, 1, MPI_REAL8, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)
    if (rank == 1) call MPI_Send(x, 1, MPI_REAL8, 0, 0, MPI_COMM_WORLD, e)
  end do
end subroutine

subroutine with_mpi_f08(rank, rounds)
  use mpi_f08
  implicit none
  integer, intent(in) :: rank, rounds
  real(8) :: x(1) = 0
  integer :: i
  do i = 1, rounds
    if (rank == 0) call MPI_Send(x, 1, MPI_REAL8, 1, 0, MPI_COMM_WORLD)
    call MPI_Recv(x, 1, MPI_REAL8, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    if (rank == 1) call MPI_Send(x, 1, MPI_REAL8, 0, 0, MPI_COMM_WORLD)
  end do
end subroutine

program pingpong
  use, intrinsic :: iso_c_binding, only: c_int
  use mpi_f08
  implicit none
  interface
    subroutine in_c(rank, rounds) bind(C)
      import
      integer(c_int), intent(in) :: rank, rounds
    end subroutine
  end interface
  integer, parameter :: turns = 201, rounds = 10000
  character(*), parameter :: names(3) = [character(7) :: 'C', 'mpi', 'mpi_f08']
  real(8) :: seconds(turns, 3), start
  integer :: rank, turn, way

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  do turn = 1, turns
    do way = 1, 3
      start = MPI_Wtime()
      if (way == 1) call in_c(rank, rounds)
      if (way == 2) call with_mpi(rank, rounds)
      if (way == 3) call with_mpi_f08(rank, rounds)
      seconds(turn, way) = MPI_Wtime() - start
    end do
  end do
  do way = 1, merge(3, 0, rank == 0)
    print '(a, f9.1, a, f6.3, a)', names(way), 1d9 * median(seconds(:, way)) / (2 * rounds), ' ns one way,', &
      median(seconds(:, way) / seconds(:, 1)), ' of C'
  end do
  call MPI_Finalize()
contains
  real(8) function median(values)
    real(8), intent(in) :: values(:)
    integer :: i
    median = minval(values, mask=[(2 * count(values <= values(i)) > size(values), i=1, size(values))])
  end function
end program
