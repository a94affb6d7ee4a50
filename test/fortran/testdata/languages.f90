! Attributes, handles, statuses and requests that pass between Fortran and languages.c.
program languages
  use, intrinsic :: iso_c_binding, only: c_bool, c_int, c_intptr_t
  use mpi_f08
  implicit none
  interface
    integer(c_intptr_t) function read_in_c(comm, key) bind(C)
      import
      type(MPI_Comm), intent(in) :: comm
      integer(c_int), value :: key
    end function
    integer(c_intptr_t) function set_in_c(comm, key) bind(C)
      import
      type(MPI_Comm), intent(in) :: comm
      integer(c_int), value :: key
    end function
    integer(c_int) function key_of_c() bind(C)
      import
    end function
    logical(c_bool) function wait_in_c(request, status) bind(C)
      import
      type(MPI_Request) :: request
      type(MPI_Status) :: status
    end function
  end interface
  integer(MPI_ADDRESS_KIND), parameter :: big = 2_8**40 + 5
  integer(MPI_ADDRESS_KIND) :: value, address
  integer, asynchronous :: grid(2, 3)
  integer :: ours, theirs
  type(MPI_Comm) :: original, copy
  type(MPI_Request) :: request
  type(MPI_Status) :: status
  logical :: found

  call MPI_Init()
  call MPI_Comm_dup(MPI_COMM_SELF, original)
  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, ours, 0_8)
  theirs = key_of_c()
  call MPI_Comm_set_attr(original, theirs, big)
  address = set_in_c(original, ours)
  call MPI_Comm_dup(original, copy)
  call MPI_Comm_free(original)
  call check(read_in_c(copy, theirs) == big, 'C reads an integer through a pointer')
  call check(read_in_c(copy, ours) == 99, 'a pointer stays one')
  call MPI_Comm_get_attr(copy, theirs, value, found)
  call check(value == big, 'an integer stays one')
  call MPI_Comm_get_attr(copy, ours, value, found)
  call check(value == address, 'Fortran reads a pointer as an address')

  grid = 0
  call MPI_Iallreduce([1, 2, 3], grid(1, :), 3, MPI_INTEGER, MPI_SUM, copy, request)
  found = wait_in_c(request, MPI_STATUS_IGNORE)
  call check(found .and. request == MPI_REQUEST_NULL, 'C knows the sentinel')
  call check(all(grid(1, :) == [1, 2, 3]) .and. all(grid(2, :) == 0), 'C completes a collective on a section')
  call MPI_Irecv(grid, 1, MPI_INTEGER, 0, MPI_ANY_TAG, copy, request)
  call MPI_Send(1, 1, MPI_INTEGER, 0, 12, copy)
  found = wait_in_c(request, status)
  call check(.not. found .and. status%MPI_TAG == 12, 'a status from C')
  call MPI_Finalize()
  print '(a)', 'ok'
end program
