! Device arrays and their sections, on two ranks. The program links to the driver.
program arrays
   use, intrinsic :: iso_c_binding
   use mpi_f08
   implicit none
   interface
      integer(c_int) function cuInit(flags) bind(C, name="cuInit")
         import
         integer(c_int), value :: flags
      end function
      integer(c_int) function retain(context, device) bind(C, name="cuDevicePrimaryCtxRetain")
         import
         type(c_ptr) :: context
         integer(c_int), value :: device
      end function
      integer(c_int) function set_current(context) bind(C, name="cuCtxSetCurrent")
         import
         type(c_ptr), value :: context
      end function
      integer(c_int) function allocate_on_device(address, bytes) bind(C, name="cuMemAlloc_v2")
         import
         type(c_ptr) :: address
         integer(c_size_t), value :: bytes
      end function
      integer(c_int) function copy(to, from, bytes) bind(C, name="cuMemcpy")
         import
         type(c_ptr), value :: to, from
         integer(c_size_t), value :: bytes
      end function
   end interface
   integer, parameter :: n = 60
   integer(c_size_t), parameter :: bytes = 4*n*n
   integer, target :: host(n, n), fetched(n, n)
   integer, pointer :: device(:, :)
   type(c_ptr) :: context, address
   integer :: rank, i

   call MPI_Init()
   call MPI_Comm_rank(MPI_COMM_WORLD, rank)
   call check(cuInit(0))
   call check(retain(context, 0))
   call check(set_current(context))
   call check(allocate_on_device(address, bytes))
   call c_f_pointer(address, device, [n, n])
   host = reshape([(i + 10000*rank, i=1, n*n)], [n, n])
   call check(copy(address, c_loc(host), bytes))
   call communicate(host)
   call communicate(device)
   call check(copy(c_loc(fetched), address, bytes))
   call check(count(fetched /= host))
   print '(a)', 'ok'
   call MPI_Finalize()

contains

   subroutine check(code)
      integer, intent(in) :: code
      if (code /= 0) error stop 'a call of the driver has failed, or the results differ'
   end subroutine

   subroutine communicate(a)
      integer, asynchronous :: a(:, :)
      type(MPI_Request) :: request
      call MPI_Sendrecv(a(1, 1), n, MPI_INTEGER, 1 - rank, 0, a(1, 2), n, MPI_INTEGER, 1 - rank, 0, &
                        MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      call MPI_Allreduce(MPI_IN_PLACE, a(1, 3), 2*n, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
#ifndef WITHOUT_SECTIONS
      call MPI_Sendrecv(a(5, :), n, MPI_INTEGER, 1 - rank, 0, a(6, :), n, MPI_INTEGER, 1 - rank, 0, &
                        MPI_COMM_WORLD, MPI_STATUS_IGNORE)
      call MPI_Allreduce(a(7, :), a(8, n:1:-1), n, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
      call MPI_Iallgather(a(9, 1:10), 10, MPI_INTEGER, a(10:11, ::3), 10, MPI_INTEGER, MPI_COMM_WORLD, request)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
#endif
   end subroutine
end program
