/* The little of each ABI that the tests use. */
#ifdef __cplusplus
extern "C" {
#endif

#if defined MPICH
typedef int handle;
#define WORLD 0x44000000
#define SELF 0x44000001
#define NO_COMM 0x04000000
#define INT 0x4c000405
#define SUM 0x58000003
#define NO_INFO 0x1c000000
#elif defined OMPI
typedef void *handle;
extern char ompi_mpi_comm_world[512], ompi_mpi_comm_self[512], ompi_mpi_comm_null[512], ompi_mpi_int[512], ompi_mpi_op_sum[2048], ompi_mpi_info_null[256];
#define WORLD ompi_mpi_comm_world
#define SELF ompi_mpi_comm_self
#define NO_COMM ompi_mpi_comm_null
#define INT ompi_mpi_int
#define SUM ompi_mpi_op_sum
#define NO_INFO ompi_mpi_info_null
#else
typedef void *handle;
#define WORLD ((handle)0x101)
#define SELF ((handle)0x102)
#define NO_COMM ((handle)0x100)
#define INT ((handle)0x209)
#define SUM ((handle)0x21)
#define NO_INFO ((handle)0x130)
#endif

int MPI_Init(int *, char ***);
int MPI_Finalize(void);
int MPI_Comm_rank(handle, int *);
int MPI_Comm_size(handle, int *);
int MPI_Allreduce(const void *, void *, int, handle, handle, handle);
int MPI_Barrier(handle);
int MPI_Comm_get_parent(handle *);
int MPI_Comm_spawn(const char *, char **, int, handle, int, handle, handle *, int *);
int MPI_Comm_disconnect(handle *);

#ifdef __cplusplus
}
#endif
