/* The C fast path: small calls that are completed on Go's own data, without entering Go.
 * docs/internals/fast-path.md is the contract.
 *
 * The generator offers MPI_Name and MPI_Name_c to navette_fast_Name. That returns true if the call
 * has succeeded. Otherwise nothing has changed that the program can see, and Go makes the call. */
#ifndef NAVETTE_FAST_H
#define NAVETTE_FAST_H

#include "../shim/shim.h"

/* An argument that the fast path changes to leave Go the rest of a call. */
#define REVISED(name) *name

#pragma GCC visibility push(hidden)
bool navette_fast_Send(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm);
bool navette_fast_Isend(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request);
bool navette_fast_Recv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status *status);
bool navette_fast_Irecv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request);
bool navette_fast_Sendrecv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int REVISED(dest), int sendtag, void *recvbuf,
                           MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status *status);

bool navette_fast_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status);
bool navette_fast_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status);
bool navette_fast_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status);
bool navette_fast_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status);
bool navette_fast_Mrecv(void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message, MPI_Status *status);

bool navette_fast_Wait(MPI_Request *request, MPI_Status *status);
bool navette_fast_Test(MPI_Request *request, int *flag, MPI_Status *status);
bool navette_fast_Waitall(int count, MPI_Request *requests, MPI_Status *statuses);
bool navette_fast_Testall(int count, MPI_Request *requests, int *flag, MPI_Status *statuses);
bool navette_fast_Waitany(int count, MPI_Request *requests, int *index, MPI_Status *status);
bool navette_fast_Testany(int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status);

bool navette_fast_Barrier(MPI_Comm comm);
bool navette_fast_Bcast(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm);
bool navette_fast_Reduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm);
bool navette_fast_Allreduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm);
bool navette_fast_Allgather(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
                            MPI_Comm comm);
bool navette_fast_Alltoall(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype,
                           MPI_Comm comm);

bool navette_fast_Put(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
                      MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win);
bool navette_fast_Get(void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
                      MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win);
bool navette_fast_Accumulate(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
                             MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win);
bool navette_fast_Get_accumulate(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, void *result_addr, MPI_Count result_count,
                                 MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp, MPI_Count target_count,
                                 MPI_Datatype target_datatype, MPI_Op op, MPI_Win win);
bool navette_fast_Fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Op op,
                               MPI_Win win);
bool navette_fast_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr, MPI_Datatype datatype, int target_rank,
                                   MPI_Aint target_disp, MPI_Win win);
bool navette_fast_Win_flush(int rank, MPI_Win win);
bool navette_fast_Win_flush_local(int rank, MPI_Win win);
bool navette_fast_Win_flush_all(MPI_Win win);
bool navette_fast_Win_flush_local_all(MPI_Win win);
bool navette_fast_Win_sync(MPI_Win win);

extern bool navette_always_fast;
bool navette_may_be_fast(void);
#pragma GCC visibility pop

/* The thread counts as inside the library, so that a crash, a signal handler and an overlapping call see this call. */
INLINE bool begin_fast(int call) {
    if (navette_thread.place != OUTSIDE) return false;
    if (__builtin_expect(!LOAD(navette_always_fast) || LOAD(navette_careful), false) && !navette_may_be_fast()) return false;
    enter(&navette_thread, call, (uintptr_t)__builtin_return_address(0));
    return true;
}

INLINE bool end_fast(bool completed) {
    if (completed) __atomic_store_n(&navette_state.fast_calls, navette_state.fast_calls + 1, __ATOMIC_RELAXED);
    leave(&navette_thread);
    return completed;
}

#endif
