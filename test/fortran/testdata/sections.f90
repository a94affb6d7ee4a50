! Array sections in mpi_f08. Each result is compared with the same assignment in Fortran. The argument is a file to write.
program sections
  use mpi_f08
  implicit none
  integer, asynchronous :: a(6, 5, 4), b(6, 5, 4)
  integer :: want(6, 5, 4), rank, n, next, previous, i
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: status

  call check(MPI_SUBARRAYS_SUPPORTED .and. MPI_ASYNC_PROTECTS_NONBLOCKING, 'the constants')
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, n)
  next = modulo(rank + 1, n)
  previous = modulo(rank - 1, n)
  call point_to_point()
  call components()
  call collectives()
  call windows_and_files()
  call refusals()
  call MPI_Finalize()
  print '(a)', 'ok'
contains
  function values_of(owner)
    integer, intent(in) :: owner
    integer :: values_of(6, 5, 4)
    values_of = reshape([(1000 * owner + i, i=1, 120)], shape(values_of))
  end function

  subroutine reset()
    a = values_of(rank)
    b = -1
    want = -1
  end subroutine

  subroutine point_to_point()
    integer :: theirs(6, 5, 4), flat(12), count
    type(MPI_Datatype) :: evens
    theirs = values_of(previous)

    call reset()
    call MPI_Irecv(b(6:1:-2, 2, :), 12, MPI_INTEGER, previous, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Isend(a(2:3, ::2, 3:4), 11, MPI_INTEGER, next, 0, MPI_COMM_WORLD, requests(2))
    call MPI_Request_free(requests(2))
    call MPI_Wait(requests(1), status)
    call MPI_Get_count(status, MPI_INTEGER, count)
    flat = reshape(theirs(2:3, ::2, 3:4), [12])
    flat(12) = -1
    want(6:1:-2, 2, :) = reshape(flat, [3, 4])
    call check(all(b == want) .and. count == 11, 'a short message between unlike sections')
    call MPI_Barrier(MPI_COMM_WORLD)

    call reset()
    call MPI_Type_vector(2, 1, 2, MPI_INTEGER, evens)
    call MPI_Type_commit(evens)
    call MPI_Sendrecv(a(1, :, 1), 1, evens, next, 0, b(2, 2, :), 2, MPI_INTEGER, previous, 0, MPI_COMM_WORLD, status)
    want(2, 2, 1:2) = theirs(1, [1, 3], 1)
    call check(all(b == want), 'a derived datatype over a section')

    call reset()
    call MPI_Recv_init(b(1, :, 1), 5_MPI_COUNT_KIND, MPI_INTEGER, previous, 0, MPI_COMM_WORLD, requests(1))
    call MPI_Send_init(a(2, :, 2), 5, MPI_INTEGER, next, 0, MPI_COMM_WORLD, requests(2))
    a = a + 1
    call start_and_end(2)
    want(1, :, 1) = theirs(2, :, 2) + 1
    call check(all(b == want), 'persistent requests')

    call reset()
    call MPI_Precv_init(b(::2, 1, :), 2, 6, MPI_INTEGER, previous, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests(1))
    call MPI_Psend_init(a(:3, 2, :), 4, 3, MPI_INTEGER, next, 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests(2))
    call MPI_Startall(2, requests)
    call MPI_Pready_range(0, 3, requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    want(::2, 1, :) = theirs(:3, 2, :)
    call check(all(b == want), 'partitions')
  end subroutine

  subroutine start_and_end(count)
    integer, intent(in) :: count
    call MPI_Startall(count, requests)
    call MPI_Waitall(count, requests, MPI_STATUSES_IGNORE)
    do i = 1, count
      call MPI_Request_free(requests(i))
    end do
  end subroutine

  subroutine components()
    type :: particle
      real(8) :: mass
      integer :: id, cell
    end type
    type(particle), asynchronous :: p(4)
    integer(MPI_ADDRESS_KIND) :: first, ids
    p = particle(1, 0, 7)
    call MPI_Irecv(p%id, 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF, requests(1))
    call MPI_Send([1, 2, 3, 4], 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Wait(requests(1), status)
    call MPI_Allreduce(MPI_IN_PLACE, p%mass, 4, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD)
    call check(all(p%id == [1, 2, 3, 4]) .and. all(p%cell == 7) .and. all(nint(p%mass) == n), 'components')
    do i = 1, 4
      p%cell = 0
      call MPI_Sendrecv(p%id, i, MPI_INTEGER, 0, 0, p%cell, 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF, status)
      call check(count(p%cell == p%id) == i, 'one section with several counts')
    end do
    call MPI_Get_address(p, first)
    call MPI_Get_address(p%id, ids)
    call check(ids - first == 8, 'the address of a component')
  end subroutine

  subroutine collectives()
    integer :: base(6, 5, 4), position
    integer, pointer :: whole(:, :), at_root(:, :)
    logical :: done
    base = values_of(0)

    call reset()
    call MPI_Allreduce(a(1, :, :), b(2:3, :, 2:3), 20, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD)
    want(2:3, :, 2:3) = reshape(base(1, :, :), [2, 5, 2]) + 1000 * (n - 1)
    call check(all(b == want), 'a reduction')

    allocate (whole(10, n))
    at_root => whole(::2, :)
    if (rank /= 0) nullify (at_root)
    call MPI_Gather(a(1, :, 1), 5, MPI_INTEGER, at_root, 5, MPI_INTEGER, 0, MPI_COMM_WORLD)
    if (rank == 0) call check(all(at_root(:, n) == base(1, :, 1) + 1000 * (n - 1)), 'an array that only the root has')

    call reset()
    call MPI_Iallgather(a(3, 1:2, 1), 1, MPI_INTEGER, b(1, :, 1), 1, MPI_INTEGER, MPI_COMM_WORLD, requests(1))
    b(1, 5, 1) = 77
    done = .false.
    do while (.not. done)
      call MPI_Request_get_status(requests(1), done, status)
    end do
    want(1, :n, 1) = [(3 + 1000 * i, i=0, n - 1)]
    want(1, 5, 1) = 77
    call check(all(b == want), 'elements that a collective does not write are left alone')
    b = 0
    call MPI_Wait(requests(1), status)
    call check(all(b == 0), 'a result is stored once')

    call reset()
    call MPI_Allreduce_init(a(1, 1, :), b(2, 2, :), 4, MPI_INTEGER, MPI_MIN, MPI_COMM_WORLD, MPI_INFO_NULL, requests(1))
    call MPI_Start(requests(1))
    call MPI_Wait(requests(1), status)
    b = -1
    a(1, 1, 2:) = -5
    call start_and_end(1)
    want(2, 2, :) = [1, -5, -5, -5]
    call check(all(b == want), 'a persistent collective')

    call reset()
    position = 0
    call MPI_Pack(a(1, :, 1), 5, MPI_INTEGER, b(1, 1:5, 1), 20, position, MPI_COMM_WORLD)
    position = 0
    call MPI_Unpack(b(1, :, 1), 20, position, want(2, :, 2), 5, MPI_INTEGER, MPI_COMM_WORLD)
    call check(all(want(2, :, 2) == a(1, :, 1)) .and. count(b /= -1) == 5, 'packing')
  end subroutine

  subroutine windows_and_files()
    character(4096) :: path
    type(MPI_Win) :: win
    type(MPI_File) :: file
    integer :: theirs(6, 5, 4)
    theirs = values_of(previous)

    call reset()
    call MPI_Win_create(b, 480_8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
    call MPI_Win_fence(0, win)
    call MPI_Accumulate(a(1, :, 1), 5, MPI_INTEGER, next, 0_8, 5, MPI_INTEGER, MPI_SUM, win)
    call MPI_Win_fence(0, win)
    call MPI_Win_free(win)
    want(:5, 1, 1) = theirs(1, :, 1) - 1
    call check(all(b == want), 'an accumulation')

    call reset()
    call get_command_argument(1, path)
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file)
    call MPI_File_write_at(file, 16_8 * rank, a(1, 1, :), 4, MPI_INTEGER, status)
    call MPI_File_read_at_all_begin(file, 16_8 * rank, b(3, 3, :), 4, MPI_INTEGER)
    call MPI_File_read_at_all_end(file, b(3, 3, :), status)
    call MPI_File_close(file)
    want(3, 3, :) = a(1, 1, :)
    call check(all(b == want), 'a split collective')
  end subroutine

  subroutine refusals()
    type(MPI_Win) :: win
    integer :: e
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL)
    call MPI_Send(a(1, :, 1), 6, MPI_INTEGER, next, 0, MPI_COMM_WORLD, e)
    call check(e == MPI_ERR_COUNT, 'more than the section holds')
    call MPI_Send(a(1, :, 1), -1, MPI_INTEGER, next, 0, MPI_COMM_WORLD, e)
    call check(e == MPI_ERR_COUNT, 'a negative count')
    call MPI_Send(a(1, :, 1), 1, MPI_DATATYPE_NULL, next, 0, MPI_COMM_WORLD, e)
    call check(e == MPI_ERR_TYPE, 'no datatype')
    call MPI_Allreduce(a, b(1, :, 1), 6, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, e)
    call check(e == MPI_ERR_COUNT, 'a result that the section cannot hold')
    call MPI_Alltoall(a(1, :, 1), 5 / n + 1, MPI_INTEGER, b, 5 / n + 1, MPI_INTEGER, MPI_COMM_WORLD, e)
    call check(e == MPI_ERR_COUNT, 'blocks that the section cannot hold')
    if (rank == 0) call MPI_Reduce(a, b, 6, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, e)
    if (rank /= 0) call MPI_Reduce(a, b(1, :, 1), 6, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, e)
    call check(e == MPI_SUCCESS, 'a short section that is ignored')
    call MPI_Win_create(a(1, :, 1), 20_8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
    call check(e == MPI_ERR_BUFFER, 'a window with gaps')
  end subroutine
end program
