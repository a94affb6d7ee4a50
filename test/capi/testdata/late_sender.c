/* Rank 1 is late to send, to receive, to wait and to reach a barrier, and lets messages queue. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

/* Prints what the report must say of a call. */
#define NAMED(words, call, ...) (printf(words " " #call " at late_sender.c:%d\n", __LINE__), call(__VA_ARGS__))

enum { delay_us = 200000, flood = 300 };

static void prompt_rank(MPI_Comm world) {
	char out = 0, in;
	NAMED("rank 0 waited in", MPI_Sendrecv, &out, 1, MPI_CHAR, 1, 0, &in, 1, MPI_CHAR, 1, 1, world, MPI_STATUS_IGNORE);
	NAMED("rank 0 waited in", MPI_Ssend, &out, 1, MPI_CHAR, 1, 2, world);
	for (int i = 0; i < flood; i++) NAMED("sent by rank 0 with", MPI_Send, &out, 1, MPI_CHAR, 1, 3, world);
	MPI_Send(&out, 1, MPI_CHAR, 1, 4, world);
	MPI_Sendrecv(&out, 1, MPI_CHAR, 1, 5, &in, 1, MPI_CHAR, 1, 6, world, MPI_STATUS_IGNORE);
	MPI_Send(&out, 1, MPI_CHAR, 1, 7, world);
	NAMED("rank 0 waited in", MPI_Barrier, world);
}

static void late_rank(MPI_Comm world) {
	char one, other;
	MPI_Request neglected;
	MPI_Recv(&one, 1, MPI_CHAR, 0, 0, world, MPI_STATUS_IGNORE);
	usleep(delay_us);
	NAMED("for rank 1 to reach", MPI_Send, &one, 1, MPI_CHAR, 0, 1, world);

	MPI_Probe(0, 2, world, MPI_STATUS_IGNORE);
	usleep(delay_us);
	NAMED("for rank 1 to reach", MPI_Recv, &one, 1, MPI_CHAR, 0, 2, world, MPI_STATUS_IGNORE);

	NAMED("rank 1 had started the request with", MPI_Irecv, &other, 1, MPI_CHAR, 0, 4, world, &neglected);
	MPI_Recv(&one, 1, MPI_CHAR, 0, 5, world, MPI_STATUS_IGNORE);
	for (int i = 0; i < flood; i++) NAMED("messages queued for", MPI_Recv, &one, 1, MPI_CHAR, 0, 3, world, MPI_STATUS_IGNORE);
	usleep(delay_us);
	NAMED("rank 1 learnt of a completion late, in", MPI_Wait, &neglected, MPI_STATUS_IGNORE);

	MPI_Send(&one, 1, MPI_CHAR, 0, 6, world);
	MPI_Recv(&one, 1, MPI_CHAR, 0, 7, world, MPI_STATUS_IGNORE);
	usleep(delay_us);
	NAMED("for rank 1 to reach", MPI_Barrier, world);
}

int main(int argc, char **argv) {
	int rank;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	(rank == 0 ? prompt_rank : late_rank)(MPI_COMM_WORLD);
	return MPI_Finalize();
}
