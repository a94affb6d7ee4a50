! mpif.h in fixed form, with the calls of MPI-1.
      program legacy
      implicit none
      include 'mpif.h'
      integer e, rank, n, total, op, key, copy, value, length, type
      integer status(MPI_STATUS_SIZE), requests(2)
      integer(MPI_ADDRESS_KIND) at(1)
      logical found
      character(MPI_MAX_OBJECT_NAME) name
      external larger, doubled

      call MPI_INIT(e)
      call MPI_COMM_RANK(MPI_COMM_WORLD, rank, e)
      call MPI_COMM_SIZE(MPI_COMM_WORLD, n, e)
      call check(min(MPI_WTICK(), PMPI_WTIME()) > 0, 'clock')

      total = rank + 1
      call MPI_ALLREDUCE(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM,
     &     MPI_COMM_WORLD, e)
      call check(total == n * (n + 1) / 2, 'in place')

      call MPI_OP_CREATE(larger, .true., op, e)
      call MPI_ALLREDUCE(rank, total, 1, MPI_INTEGER, op,
     &     MPI_COMM_WORLD, e)
      call MPI_OP_FREE(op, e)
      call check(total == n - 1 .and. op == MPI_OP_NULL, 'operator')

      call MPI_GET_ADDRESS(value, at, e)
      call MPI_TYPE_CREATE_STRUCT(1, [1], at, [MPI_INTEGER], type, e)
      call MPI_TYPE_COMMIT(type, e)
      call MPI_IRECV(MPI_BOTTOM, 1, type, 0, 7, MPI_COMM_SELF,
     &     requests(1), e)
      call MPI_ISEND(42, 1, MPI_INTEGER, 0, 7, MPI_COMM_SELF,
     &     requests(2), e)
      call MPI_WAIT(requests(1), status, e)
      status(MPI_ERROR) = MPI_STATUSES_IGNORE(1, 1)
      call MPI_F_SYNC_REG(value)
      call MPI_WAITALL(2, requests, MPI_STATUSES_IGNORE, e)
      call check(value == 42 .and. status(MPI_TAG) == 7, 'bottom')
      call check(all(requests == MPI_REQUEST_NULL), 'requests')
      call check(status(MPI_ERROR) == MPI_STATUSES_IGNORE(1, 1),
     &     'the sentinel was written')

      call MPI_KEYVAL_CREATE(doubled, MPI_NULL_DELETE_FN, key, 5, e)
      call MPI_ATTR_PUT(MPI_COMM_WORLD, key, -20, e)
      call MPI_COMM_DUP(MPI_COMM_WORLD, copy, e)
      call MPI_ATTR_GET(copy, key, value, found, e)
      call check(found .and. value == -35, 'copied attribute')
      call MPI_ATTR_GET(copy, MPI_TAG_UB, value, found, e)
      call check(found .and. value >= 32767, 'MPI_TAG_UB')

      call MPI_COMM_SET_NAME(copy, ' a copy  ', e)
      name = repeat('x', len(name))
      call MPI_COMM_GET_NAME(copy, name, length, e)
      call check(name == ' a copy' .and. length == 7, 'name')
      call MPI_COMM_FREE(copy, e)
      call removed_calls()
      call MPI_FINALIZE(e)
      print '(a)', 'ok'
      end

      subroutine removed_calls()
      implicit none
      include 'mpif.h'
      integer e, at(2), type, bounds(3), handler
      real x(5)
      call MPI_ADDRESS(x(1), at(1), e)
      call MPI_ADDRESS(x(5), at(2), e)
      call MPI_TYPE_STRUCT(2, [1, 1], [4, at(2) - at(1)],
     &     [MPI_REAL, MPI_UB], type, e)
      call MPI_TYPE_LB(type, bounds(1), e)
      call MPI_TYPE_UB(type, bounds(2), e)
      call MPI_TYPE_EXTENT(type, bounds(3), e)
      call check(all(bounds == [4, 16, 12]), 'MPI_UB')
      call MPI_ERRHANDLER_SET(MPI_COMM_SELF, MPI_ERRORS_RETURN, e)
      call MPI_ERRHANDLER_GET(MPI_COMM_SELF, handler, e)
      call check(handler == MPI_ERRORS_RETURN, 'the handler')
      end

      subroutine larger(in, inout, n, type)
      implicit none
      include 'mpif.h'
      integer n, type, in(n), inout(n)
      call check(type == MPI_INTEGER, 'the datatype of an operator')
      inout = max(in, inout)
      end

      subroutine doubled(comm, key, state, in, out, keep, e)
      implicit none
      include 'mpif.h'
      integer comm, key, state, in, out, e
      logical keep
      out = 2 * in + state
      keep = comm == MPI_COMM_WORLD .and. key /= MPI_KEYVAL_INVALID
      e = MPI_SUCCESS
      end
