/* Prints the keys of MPI_INFO_ENV that a launcher sets, and the handlers of the
   predefined communicators. With "err" it makes errors before MPI_Init, during
   the run and after MPI_Finalize; with "spawn" it starts two copies of itself. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_handler(MPI_Comm comm) {
	MPI_Errhandler h;
	MPI_Comm_get_errhandler(comm, &h);
	printf(" %s", h == MPI_ERRORS_RETURN ? "return" : h == MPI_ERRORS_ABORT ? "abort" : "fatal");
	MPI_Errhandler_free(&h);
}

static void spawn(char *program) {
	MPI_Info hints[2];
	MPI_Comm children;
	MPI_Info_create(&hints[0]);
	MPI_Info_create(&hints[1]);
	MPI_Info_set(hints[0], "mpi_initial_errhandler", "mpi_errors_return");
	MPI_Info_set(hints[0], "env", "FOO=a");
	MPI_Info_set(hints[0], "arch", "first");
	MPI_Info_set(hints[1], "arch", "second");
	MPI_Comm_spawn_multiple(2, (char *[]){program, program}, MPI_ARGVS_NULL, (int[]){1, 1}, hints, 0, MPI_COMM_SELF, &children, MPI_ERRCODES_IGNORE);
	MPI_Comm_disconnect(&children);
}

int main(int argc, char **argv) {
	const char *keys[] = {"maxprocs", "soft", "arch", "mpi_initial_errhandler", "mpi_memory_alloc_kinds"};
	int rank, err = argc > 1 && !strcmp(argv[1], "err");
	MPI_Comm parent;
	if (err && MPI_Comm_rank(MPI_COMM_WORLD, &rank) == MPI_SUCCESS) return 3;
	MPI_Init(&argc, &argv);
	if (err && MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD) == MPI_SUCCESS) return 4;
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	printf("%d", rank);
	for (int i = 0; i < 5; i++) {
		char value[256] = "";
		int length = sizeof value, found;
		MPI_Info_get_string(MPI_INFO_ENV, keys[i], &length, value, &found);
		printf(" %s=%s", keys[i], value);
	}
	printf(" handlers");
	print_handler(MPI_COMM_WORLD);
	print_handler(MPI_COMM_SELF);
	MPI_Comm_get_parent(&parent);
	if (parent != MPI_COMM_NULL) {
		print_handler(parent);
		printf(" FOO=%s", getenv("FOO") ? getenv("FOO") : "unset");
		MPI_Comm_disconnect(&parent);
	}
	printf("\n");
	if (argc > 1 && !strcmp(argv[1], "spawn")) spawn(argv[0]);
	MPI_Finalize();
	return err && MPI_Barrier(MPI_COMM_WORLD) == MPI_SUCCESS ? 5 : 0;
}
