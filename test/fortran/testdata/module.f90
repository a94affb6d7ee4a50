! The module mpi: what needs more conversion than an integer.
module callbacks
  use mpi
  implicit none
  integer :: blamed = MPI_COMM_NULL, blamed_for = MPI_SUCCESS
contains
  subroutine note_error(comm, code)
    integer :: comm, code
    blamed = comm
    blamed_for = code
  end subroutine

  subroutine query(state, status, e)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: status(MPI_STATUS_SIZE), e
    status(MPI_TAG) = int(state)
    call MPI_Status_set_elements(status, MPI_REAL, 3, e)
  end subroutine

  subroutine release(state, e)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: e
    state = -state
    e = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, complete, e)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: e
    if (.not. complete) state = state + 1
    e = MPI_SUCCESS
  end subroutine
end module

program with_module
  use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
  use callbacks
  implicit none
  integer :: e, rank, n, parent

  call MPI_Init(e)
  call MPI_Comm_get_parent(parent, e)
  if (parent /= MPI_COMM_NULL) then
    call be_spawned()
  else
    call MPI_Comm_rank(comm=MPI_COMM_WORLD, rank=rank, ierror=e)
    call MPI_Comm_size(MPI_COMM_WORLD, n, e)
    call indices()
    call strings()
    call topologies()
    call kinds()
    call memory()
    call procedures()
    call spawn()
    print '(a)', 'ok'
  end if
  call MPI_Finalize(e)
contains
  ! More requests than fit on the library's stack.
  subroutine indices()
    integer, parameter :: many = 300
    integer :: requests(many), found(many), statuses(MPI_STATUS_SIZE, many), i, count
    integer, volatile :: got(many)
    do i = 1, many
      call MPI_Irecv(got(i), 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, requests(i), e)
    end do
    call MPI_Send(1, 1, MPI_INTEGER, 0, many, MPI_COMM_SELF, e)
    call MPI_Waitany(count=many, array_of_requests=requests, index=i, status=MPI_STATUS_IGNORE, ierror=e)
    call check(i == many .and. requests(many) == MPI_REQUEST_NULL, 'MPI_Waitany')
    call MPI_Send(2, 1, MPI_INTEGER, 0, 1, MPI_COMM_SELF, e)
    call MPI_Waitsome(many, requests, count, found, statuses, e)
    call check(count == 1 .and. found(1) == 1 .and. statuses(MPI_TAG, 1) == 1, 'MPI_Waitsome')
    do i = 2, many - 1
      call MPI_Send(i, 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, e)
    end do
    call MPI_Waitall(many, requests, statuses, e)
    call check(statuses(MPI_TAG, many - 1) == many - 1 .and. got(many - 1) == many - 1, 'MPI_Waitall')
    call MPI_Waitany(many, requests, i, MPI_STATUS_IGNORE, e)
    call MPI_Waitsome(many, requests, count, found, MPI_STATUSES_IGNORE, e)
    call check(i == MPI_UNDEFINED .and. count == MPI_UNDEFINED, 'no active request')
  end subroutine

  subroutine strings()
    character(8) :: text(2)
    integer :: info, length
    logical :: found
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  key ', ' a long value  ', e)
    text = '########'
    length = 0
    call MPI_Info_get_string(info, 'key', length, text(1), found, e)
    call check(found .and. length == 12 .and. text(1) == '########', 'the length of a value')
    call MPI_Info_get_string(info, 'key', length, text(1), found, e)
    call check(length == 12 .and. text(1) == 'a long v' .and. text(2) == '########', 'a value that is cut short')
    call MPI_Info_get(info, 'key', 3, text(1), found, e)
    call check(text(1) == 'a l', 'MPI_Info_get')
    call MPI_Info_get(info, 'other', 3, text(1), found, e)
    call check(.not. found .and. text(1) == 'a l', 'a missing key')
    call MPI_Error_string(MPI_ERR_COUNT, text(1), length, e)
    call check(length == 8 .and. text(2) == '########', 'a short variable')
    call MPI_Info_free(info, e)
  end subroutine

  subroutine topologies()
    integer :: ring, graph, dims(1), coords(1), ins, outs
    logical :: periods(1), weighted
    real :: got(2)
    call MPI_Cart_create(MPI_COMM_WORLD, 1, [n], [.true.], .false., ring, e)
    call MPI_Cart_get(ring, 1, dims, periods, coords, e)
    call check(periods(1) .eqv. .true., 'periods')
    call MPI_Neighbor_alltoallw([1., 1.] * rank, [1, 1], [0_8, 4_8], [MPI_REAL, MPI_REAL], &
                                got, [1, 1], [0_8, 4_8], [MPI_REAL, MPI_REAL], ring, e)
    call check(all(nint(got) == modulo([rank - 1, rank + 1], n)), 'MPI_Neighbor_alltoallw')
    call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], MPI_UNWEIGHTED, &
                                        MPI_INFO_NULL, .false., graph, e)
    call MPI_Dist_graph_neighbors_count(graph, ins, outs, weighted, e)
    call check(.not. weighted, 'MPI_UNWEIGHTED')
  end subroutine

  subroutine kinds()
    real(selected_real_kind(12)) :: x(2, 2)
    integer :: size, sizes(4), type
    call MPI_Sizeof(x, sizes(1), e)
    call MPI_Sizeof(1_2, sizes(2), e)
    call MPI_Sizeof([(1d0, 0d0)], sizes(3), e)
    call MPI_Sizeof('a', sizes(4), e)
    call check(all(sizes == [8, 2, 16, 1]), 'MPI_Sizeof')
    call MPI_Type_create_f90_real(12, MPI_UNDEFINED, type, e)
    call MPI_Type_size(type, size, e)
    x = 0.5
    call MPI_Allreduce(MPI_IN_PLACE, x, 4, type, MPI_SUM, MPI_COMM_WORLD, e)
    call check(size == 8 .and. all(nint(2 * x) == n), 'a real of a chosen kind')
  end subroutine

  subroutine memory()
    type(c_ptr) :: base
    integer, pointer :: cells(:)
    integer(MPI_ADDRESS_KIND) :: at, value
    integer :: win
    logical :: found
    call MPI_Win_allocate(16_8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, win, e)
    call c_f_pointer(base, cells, [4])
    call MPI_Get_address(cells(1), at, e)
    call MPI_Win_get_attr(win, MPI_WIN_BASE, value, found, e)
    call check(value == at, 'MPI_WIN_BASE')
    call MPI_Win_get_attr(win, MPI_WIN_SIZE, value, found, e)
    call check(value == 16, 'MPI_WIN_SIZE')
    call MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, value, found, e)
    call check(value == MPI_WIN_FLAVOR_ALLOCATE, 'MPI_WIN_CREATE_FLAVOR')
    call MPI_Win_free(win, e)
    call check(MPI_Aint_diff(MPI_Aint_add(at, 2_8**40), at) == 2_8**40, 'address arithmetic')
  end subroutine

  subroutine procedures()
    integer(MPI_ADDRESS_KIND), volatile :: state
    integer :: comm, handler, request, status(MPI_STATUS_SIZE), count
    call MPI_Comm_dup(MPI_COMM_SELF, comm, e)
    call MPI_Comm_create_errhandler(note_error, handler, e)
    call MPI_Comm_set_errhandler(comm, handler, e)
    call MPI_Send(1, 1, MPI_INTEGER, 5, 0, comm, e)
    call check(e == MPI_ERR_RANK .and. blamed == comm .and. blamed_for == e, 'an error handler')
    state = 8
    call MPI_Grequest_start(query, release, cancel, state, request, e)
    call MPI_Cancel(request, e)
    call MPI_Grequest_complete(request, e)
    call MPI_Wait(request, status, e)
    call MPI_Get_count(status, MPI_REAL, count, e)
    call check(status(MPI_TAG) == 9 .and. count == 3 .and. state == -9, 'a generalized request')
  end subroutine

  subroutine spawn()
    character(4096) :: self
    character(8) :: arguments(2, 3), heard(2)
    integer :: children, codes(2)
    call get_command_argument(0, self)
    arguments = reshape([character(8) :: 'a', ' b c', 'unused', '', '', ''], [2, 3])
    call MPI_Comm_spawn_multiple(2, [self, self], arguments, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], &
                                 0, MPI_COMM_WORLD, children, codes, e)
    call MPI_Allgather('', 0, MPI_CHARACTER, heard, 8, MPI_CHARACTER, children, e)
    call check(all(heard == [character(8) :: '2a', '1b c']) .and. all(codes == MPI_SUCCESS), 'the arguments of a spawn')
    call MPI_Comm_disconnect(children, e)
  end subroutine

  subroutine be_spawned()
    character(8) :: told, none
    write (told, '(i1)') command_argument_count()
    call get_command_argument(1, told(2:))
    call MPI_Allgather(told, 8, MPI_CHARACTER, none, 0, MPI_CHARACTER, parent, e)
    call MPI_Comm_disconnect(parent, e)
  end subroutine
end program
