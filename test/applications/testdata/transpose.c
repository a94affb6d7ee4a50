/* Transposes a matrix whose rows are dealt out in blocks, twice a round. Arguments: its order, and the rounds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void transpose(double *rows, double *out, double *in, int order, int height) {
	for (int column = 0; column < order; column++)
		for (int row = 0; row < height; row++)
			out[column * height + row] = rows[row * order + column];
	MPI_Alltoall(out, height * height, MPI_DOUBLE, in, height * height, MPI_DOUBLE, MPI_COMM_WORLD);
	for (int row = 0; row < height; row++)
		for (int column = 0; column < order; column++)
			rows[row * order + column] = in[(column / height * height + row) * height + column % height];
}

int main(int argc, char **argv) {
	int rank, size, wrong = 0;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	const int height = atoi(argv[1]) / size, order = height * size, own = height * order;
	double *rows = malloc(3 * sizeof *rows * own);
	for (int i = 0; i < own; i++)
		rows[i] = rank * own + i;
	MPI_Barrier(MPI_COMM_WORLD);
	const double start = MPI_Wtime();
	for (int round = 0; round < 2 * atoi(argv[2]); round++)
		transpose(rows, rows + own, rows + 2 * own, order, height);
	if (rank == 0)
		printf("Loop time of %f\n", MPI_Wtime() - start);
	for (int i = 0; i < own; i++)
		wrong |= rows[i] != rank * own + i;
	MPI_Finalize();
	return wrong;
}
