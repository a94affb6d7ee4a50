! What a program in Fortran takes from its MPI's header or modules. It is built with -DHEADER, -DMODULE or -DF08.
! Its argument is a file to write. A second says that it runs on Navette, where it does more.
#ifdef F08
#define HANDLE(kind) type(kind)
#define STATUS_TYPE type(MPI_Status)
#define FIELD(status, name) status%name
#else
#define HANDLE(kind) integer
#define STATUS_TYPE integer, dimension(MPI_STATUS_SIZE)
#define FIELD(status, name) status(name)
#endif

module support
#if defined F08
  use mpi_f08
#elif defined MODULE
  use mpi
#endif
  implicit none
#ifdef HEADER
  include 'mpif.h'
#endif
  integer :: e, handled = MPI_SUCCESS
contains
  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (condition) return
    print '(2a)', 'wrong: ', what
    error stop 1
  end subroutine

  subroutine add(invec, inoutvec, len, datatype)
#ifdef F08
    use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
    type(c_ptr), value :: invec, inoutvec
    type(MPI_Datatype) :: datatype
    integer :: len
    integer, pointer :: in(:), inout(:)
    call c_f_pointer(invec, in, [len])
    call c_f_pointer(inoutvec, inout, [len])
    inout = inout + in
#else
    integer :: len, datatype, invec(len), inoutvec(len)
    inoutvec = inoutvec + invec
#endif
    call check(datatype == MPI_INTEGER, 'the datatype of an operator')
  end subroutine

  subroutine handle(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code, ierror
    call check(comm == MPI_COMM_SELF, 'the communicator of an error')
    call MPI_Error_class(code, handled, ierror)
  end subroutine

  subroutine stored_extent(datatype, extent, extra_state, ierror)
    HANDLE(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, extra_state
    integer :: ierror
    extent = extra_state
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine
end module

program interfaces
  use support
  implicit none
  HANDLE(MPI_Comm) :: parent
  integer :: rank, n, provided
  logical :: on_navette

  on_navette = command_argument_count() > 1
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, e)
  call check(provided >= MPI_THREAD_FUNNELED .and. provided <= MPI_THREAD_MULTIPLE, 'the level of threads')
  call MPI_Comm_get_parent(parent, e)
  if (parent /= MPI_COMM_NULL) then
    call check(command_argument_count() == 0, 'MPI_ARGV_NULL')
    call MPI_Comm_disconnect(parent, e)
    call MPI_Finalize(e)
    stop
  end if
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, n, e)
  call buffers()
  call statuses()
  call weights()
  call attributes()
  call errors()
  call strings()
  call files('native')
#ifndef HEADER
  call sizes()
#endif
#ifdef F08
  call types()
#endif
  if (on_navette) call spawning()
#ifndef MODULE
  if (on_navette) then
    call MPI_Register_datarep('plain', MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, stored_extent, 4_MPI_ADDRESS_KIND, e)
    call files('plain')
  end if
#endif
  call MPI_Finalize(e)
  print '(a)', 'ok'
contains
  subroutine buffers()
    HANDLE(MPI_Datatype) :: absolute
    HANDLE(MPI_Op) :: op
    integer(MPI_ADDRESS_KIND) :: at(1)
    integer, volatile :: values(6)
    double precision :: pair(2)
    values = 1
    call MPI_Op_create(add, .true., op, e)
    call MPI_Allreduce(MPI_IN_PLACE, values, 3, MPI_INTEGER, op, MPI_COMM_WORLD, e)
    call MPI_Op_free(op, e)
    call check(all(values == [n, n, n, 1, 1, 1]) .and. op == MPI_OP_NULL, 'MPI_IN_PLACE')
    pair = [-rank, rank]
    call MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2DOUBLE_PRECISION, MPI_MINLOC, MPI_COMM_WORLD, e)
    call check(nint(pair(2)) == n - 1, 'MPI_MINLOC')
    values = rank
    call MPI_Get_address(values, at(1), e)
    call MPI_Type_create_hindexed(1, [6], at, MPI_INTEGER, absolute, e)
    call MPI_Type_commit(absolute, e)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, n - 1, MPI_COMM_WORLD, e)
    call MPI_Type_free(absolute, e)
    call check(all(values == n - 1) .and. absolute == MPI_DATATYPE_NULL, 'MPI_BOTTOM')
  end subroutine

  subroutine statuses()
    STATUS_TYPE :: status
    HANDLE(MPI_Request) :: requests(2)
    integer, volatile :: got(4), sent(3)
    integer :: count, which
    logical :: cancelled
    sent = rank
    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(got, 4, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(2), e)
    call MPI_Send(sent, 3, MPI_INTEGER, mod(rank + 1, n), 7, MPI_COMM_WORLD, e)
    call MPI_Waitany(2, requests, which, status, e)
    call MPI_Get_count(status, MPI_INTEGER, count, e)
    call check(count == 3 .and. requests(2) == MPI_REQUEST_NULL, 'MPI_Waitany')
    if (on_navette) call check(which == 2, 'an index') ! mpi_f08 of MPICH 4.0 counts from zero
    call check(FIELD(status, MPI_SOURCE) == got(1) .and. FIELD(status, MPI_TAG) == 7, 'a status')
    call MPI_Recv(got, 4, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, status, e)
    call check(FIELD(status, MPI_SOURCE) == MPI_PROC_NULL .and. FIELD(status, MPI_TAG) == MPI_ANY_TAG, 'MPI_PROC_NULL')

    call MPI_Irecv(got, 4, MPI_INTEGER, 0, 9, MPI_COMM_SELF, requests(1), e)
    call MPI_Cancel(requests(1), e)
    call MPI_Wait(requests(1), status, e)
    call MPI_Test_cancelled(status, cancelled, e)
    call check(cancelled, 'a cancelled receive')

    call MPI_Irecv(got, 4, MPI_INTEGER, 0, 9, MPI_COMM_SELF, requests(1), e)
    call MPI_Isend(sent, 3, MPI_INTEGER, 0, 9, MPI_COMM_SELF, requests(2), e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
    call MPI_Sendrecv(sent, 3, MPI_INTEGER, 0, 9, got, 4, MPI_INTEGER, 0, 9, MPI_COMM_SELF, MPI_STATUS_IGNORE, e)
    call check(all(transfer(MPI_STATUS_IGNORE, [0]) /= 9) .and. all(transfer(MPI_STATUSES_IGNORE, [0]) /= 9), 'ignored statuses')
  end subroutine

  subroutine weights()
    HANDLE(MPI_Comm) :: graph
    integer :: in, out
    logical :: weighted
    call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 1, [0], MPI_UNWEIGHTED, 1, [0], MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph, e)
    call MPI_Dist_graph_neighbors_count(graph, in, out, weighted, e)
    call MPI_Comm_free(graph, e)
    call check(in == 1 .and. .not. weighted, 'MPI_UNWEIGHTED')
    call MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, 0, [0], MPI_WEIGHTS_EMPTY, 0, [0], MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, .false., graph, e)
    call MPI_Dist_graph_neighbors_count(graph, in, out, weighted, e)
    call MPI_Comm_free(graph, e)
    call check(out == 0 .and. weighted, 'MPI_WEIGHTS_EMPTY')
  end subroutine

  subroutine attributes()
    HANDLE(MPI_Comm) :: copy
    HANDLE(MPI_Win) :: window
    integer(MPI_ADDRESS_KIND) :: value
    integer, volatile :: memory(2)
    integer :: kept, dropped
    logical :: found
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, e)
    call check(found .and. value >= 32767 .and. value <= huge(0), 'MPI_TAG_UB')
    call MPI_Win_create(memory, 8_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, e)
    call MPI_Win_get_attr(window, MPI_WIN_SIZE, value, found, e)
    call check(found .and. value == 8, 'MPI_WIN_SIZE')
    call MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, value, found, e)
    call check(found .and. value == MPI_WIN_FLAVOR_CREATE, 'MPI_WIN_CREATE_FLAVOR')
    call MPI_Win_free(window, e)

    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, kept, 0_MPI_ADDRESS_KIND, e)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, dropped, 0_MPI_ADDRESS_KIND, e)
    call MPI_Comm_set_attr(MPI_COMM_SELF, kept, 2_MPI_ADDRESS_KIND**40, e)
    call MPI_Comm_set_attr(MPI_COMM_SELF, dropped, 1_MPI_ADDRESS_KIND, e)
    call MPI_Comm_dup(MPI_COMM_SELF, copy, e)
    call MPI_Comm_get_attr(copy, kept, value, found, e)
    call check(found .and. value == 2_MPI_ADDRESS_KIND**40, 'MPI_COMM_DUP_FN')
    call MPI_Comm_get_attr(copy, dropped, value, found, e)
    call MPI_Comm_free(copy, e)
    call MPI_Comm_free_keyval(kept, e)
    call check(.not. found .and. kept == MPI_KEYVAL_INVALID, 'MPI_COMM_NULL_COPY_FN')
  end subroutine

  subroutine errors()
    HANDLE(MPI_Errhandler) :: handler
    integer :: code, class, data(1)
    call MPI_Comm_create_errhandler(handle, handler, e)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, handler, e)
    call MPI_Bcast(data, 1, MPI_INTEGER, 5, MPI_COMM_SELF, code)
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN, e)
    call MPI_Bcast(data, 1, MPI_INTEGER, 5, MPI_COMM_SELF, code)
    call MPI_Error_class(code, class, e)
    call check(class == MPI_ERR_ROOT .and. handled == class, 'the class of an error')
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL, e)
    call MPI_Errhandler_free(handler, e)
  end subroutine

  subroutine strings()
    HANDLE(MPI_Info) :: info
    character(MPI_MAX_OBJECT_NAME) :: name
    character(MPI_MAX_LIBRARY_VERSION_STRING) :: version
    integer :: length
    logical :: found
    call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, e)
    call check(name == 'MPI_COMM_WORLD' .and. length == 14, 'a name')
    call MPI_Get_library_version(version, length, e)
    call check(index(version, 'Navette') > 0 .eqv. on_navette, 'the library')
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, ' key ', ' two words ', e)
    call MPI_Info_get(info, 'key', len(name), name, found, e)
    call MPI_Info_free(info, e)
    call check(found .and. name == 'two words', 'the value of a key')
  end subroutine

  subroutine files(representation)
    character(*), intent(in) :: representation
    character(1024) :: path
    HANDLE(MPI_File) :: file
    integer(MPI_OFFSET_KIND) :: at
    integer :: got(1)
    call get_command_argument(1, path)
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file, e)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_INTEGER, MPI_INTEGER, representation, MPI_INFO_NULL, e)
    at = rank
    got = 0
    call MPI_File_write_at(file, at, [rank + 40], 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_File_read_at(file, at, got, 1, MPI_INTEGER, MPI_STATUS_IGNORE, e)
    call MPI_File_close(file, e)
    call check(got(1) == rank + 40 .and. file == MPI_FILE_NULL, 'a file that is '//representation)
  end subroutine

  subroutine spawning()
    character(1024) :: command
    HANDLE(MPI_Comm) :: child
    call get_command_argument(0, command)
    call MPI_Comm_spawn(command, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, child, MPI_ERRCODES_IGNORE, e)
    call MPI_Comm_disconnect(child, e)
  end subroutine

#ifndef HEADER
  subroutine sizes()
    integer :: bytes(5)
    call MPI_Sizeof('c', bytes(1), e)
    call MPI_Sizeof(1_2, bytes(2), e)
    call MPI_Sizeof([1.0, 2.0], bytes(3), e)
    call MPI_Sizeof(1d0, bytes(4), e)
    call MPI_Sizeof((1.0, 0.0), bytes(5), e)
    call check(all(bytes == [1, 2, 4, 8, 8]), 'MPI_Sizeof')
  end subroutine
#endif

#ifdef F08
  subroutine types()
    class(*), allocatable :: anything
    type(MPI_Request) :: request
    integer, asynchronous :: grid(2, 3)
    allocate (anything, source=MPI_COMM_SELF)
    select type (anything)
    type is (integer)
      call check(.false., 'a handle is no integer')
    end select
    call check(storage_size(anything) == 32 .and. transfer(anything, 0) == MPI_COMM_SELF%MPI_VAL, 'a polymorphic handle')
    call check(all([MPI_SUM, MPI_MAX] /= MPI_MIN), 'comparisons')
    if (.not. MPI_SUBARRAYS_SUPPORTED) return
    grid = 0
    call MPI_Irecv(grid(2, :), 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
    call MPI_Send([1, 2, 3], 3, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(grid(2, :) == [1, 2, 3]) .and. all(grid(1, :) == 0), 'a section')
  end subroutine
#endif
end program
