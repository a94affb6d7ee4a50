! mpi_f08 with contiguous buffers. The argument is a file to write.
module callbacks
  use, intrinsic :: iso_c_binding, only: c_ptr, c_f_pointer
  use mpi_f08
  implicit none
contains
  subroutine add(invec, inoutvec, len, datatype)
    type(c_ptr), value :: invec, inoutvec
    integer(MPI_COUNT_KIND) :: len
    type(MPI_Datatype) :: datatype
    integer, pointer :: in(:), inout(:)
    call check(datatype == MPI_INTEGER, 'the datatype of an operator')
    call c_f_pointer(invec, in, [len])
    call c_f_pointer(inoutvec, inout, [len])
    inout = inout + in
  end subroutine

  subroutine store_shifted(userbuf, datatype, count, filebuf, position, extra_state, ierror)
    type(c_ptr), value :: userbuf, filebuf
    type(MPI_Datatype) :: datatype
    integer :: count, ierror
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: extra_state
    integer, pointer :: user(:), file(:)
    call c_f_pointer(userbuf, user, [position + count])
    call c_f_pointer(filebuf, file, [count])
    file = user(position + 1:) + int(extra_state)
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine

  subroutine stored_extent(datatype, extent, extra_state, ierror)
    type(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, extra_state
    integer :: ierror
    extent = 4
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER .and. extra_state == 100)
  end subroutine
end module

program f08
  use callbacks
  implicit none
  integer :: rank, n

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, n)
  call large_counts()
  call statuses()
  call attached_buffers()
  call sessions()
  call files()
  call extensions()
  call MPI_Finalize()
  print '(a)', 'ok'
contains
  subroutine large_counts()
    integer(MPI_COUNT_KIND) :: size
    type(MPI_Datatype) :: huge_type
    type(MPI_Op) :: op
    integer :: values(2), small
    call MPI_Type_contiguous(2_8**33, MPI_REAL, huge_type)
    call MPI_Type_size(huge_type, size)
    call MPI_Type_size(huge_type, small)
    call check(size == 2_8**35 .and. small == MPI_UNDEFINED, 'the size of a huge type')
    call MPI_Op_create_c(add, .true., op)
    call MPI_Allreduce([1, 2], values, 2_MPI_COUNT_KIND, MPI_INTEGER, op, MPI_COMM_WORLD)
    call check(all(values == [n, 2 * n]), 'an operator with a large count')
    call MPI_Op_free(op)
    call check(all([op, MPI_SUM] == [MPI_OP_NULL, MPI_SUM]) .and. op /= MPI_SUM, 'comparisons')
  end subroutine

  subroutine statuses()
    type(MPI_Status) :: status, again
    type(MPI_Request), allocatable :: requests(:)
    integer :: array(MPI_STATUS_SIZE), count
    character(5), asynchronous :: word
    allocate (requests(2))
    call MPI_Irecv(word, 5, MPI_CHARACTER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, requests(1))
    call MPI_Isend(buf='hello', count=5, datatype=MPI_CHARACTER, dest=0, tag=3, comm=MPI_COMM_SELF, request=requests(2))
    call MPI_Wait(requests(1), status)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call MPI_F_sync_reg(word)
    call MPI_Status_f082f(status, array)
    call MPI_Status_f2f08(array, again)
    call MPI_Get_count(again, MPI_CHARACTER, count)
    call check(word == 'hello' .and. array(MPI_TAG) == 3 .and. again%MPI_SOURCE == 0 .and. count == 5, 'a status')
    deallocate (requests)
  end subroutine

  subroutine attached_buffers()
    integer, asynchronous :: room(1000)
    integer(MPI_ADDRESS_KIND) :: at
    type(c_ptr) :: detached
    integer :: size, got
    call MPI_Buffer_attach(room, 4000)
    call MPI_Buffer_detach(detached, size)
    call MPI_Get_address(room, at)
    call check(transfer(detached, at) == at .and. size == 4000, 'a detached buffer')
    call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0)
    call MPI_Bsend(6, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Recv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call MPI_Buffer_detach(detached, size)
    call check(got == 6, 'MPI_BUFFER_AUTOMATIC')
  end subroutine

  subroutine sessions()
    type(MPI_Session) :: session
    type(MPI_Group) :: group
    character(MPI_MAX_PSET_NAME_LEN) :: name
    integer :: length, size
    call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session)
    length = len(name)
    call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, name)
    call check(length == len_trim(name), 'the length of the name of a set')
    call MPI_Group_from_session_pset(session, 'mpi://WORLD  ', group)
    call MPI_Group_size(group, size)
    call MPI_Session_finalize(session)
    call check(size == n .and. session == MPI_SESSION_NULL, 'a session')
  end subroutine

  subroutine files()
    character(4096) :: path
    character(MPI_MAX_DATAREP_STRING) :: representation
    type(MPI_File) :: file
    type(MPI_Datatype) :: etype, filetype
    integer(MPI_OFFSET_KIND) :: displacement
    integer :: got(2)
    call get_command_argument(1, path)
    call MPI_Register_datarep('shifted', MPI_CONVERSION_FN_NULL, store_shifted, stored_extent, 100_MPI_ADDRESS_KIND)
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file)
    call MPI_File_set_view(file, 8_8 * rank, MPI_INTEGER, MPI_INTEGER, 'shifted', MPI_INFO_NULL)
    call MPI_File_write_at(file, 0_8, [1, rank], 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_read_at(file, 0_8, got, 2, MPI_INTEGER, MPI_STATUS_IGNORE)
    call MPI_File_get_view(file, displacement, etype, filetype, representation)
    call MPI_File_close(file)
    call check(all(got == [101, 100 + rank]) .and. representation == 'shifted' .and. etype == MPI_INTEGER, 'a representation')
  end subroutine

  subroutine extensions()
    type(MPI_Comm), asynchronous :: survivors
    type(MPI_Request) :: request
    integer :: bits
    call MPIX_Comm_ishrink(MPI_COMM_WORLD, survivors, request)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    bits = ibclr(255, rank)
    call MPIX_Comm_agree(survivors, bits)
    call check(bits == 256 - 2**n, 'an agreement among the survivors')
  end subroutine
end program
