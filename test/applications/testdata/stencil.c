/* Jacobi steps on a periodic grid of three dimensions. Arguments: a rank's points a side, and the steps. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int n;

/* Copies the plane at a place along an axis out of the tile, or into it. */
static void copy_face(double *tile, double *face, int axis, int place, int inward) {
	const int strides[] = {(n + 2) * (n + 2), n + 2, 1};
	const int across = strides[axis == 0], along = strides[axis == 2 ? 1 : 2];
	for (int i = 1; i <= n; i++)
		for (int j = 1; j <= n; j++, face++) {
			double *point = tile + place * strides[axis] + i * across + j * along;
			*(inward ? point : face) = *(inward ? face : point);
		}
}

static void exchange(double *tile, double *faces, MPI_Comm grid) {
	MPI_Request requests[12];
	const int area = n * n;
	for (int side = 0; side < 6; side++) {
		int neighbours[2];
		MPI_Cart_shift(grid, side / 2, 1, &neighbours[0], &neighbours[1]);
		MPI_Irecv(faces + (6 + side) * area, area, MPI_DOUBLE, neighbours[side % 2], side ^ 1, grid, &requests[6 + side]);
		copy_face(tile, faces + side * area, side / 2, side % 2 ? n : 1, 0);
		MPI_Isend(faces + side * area, area, MPI_DOUBLE, neighbours[side % 2], side, grid, &requests[side]);
	}
	MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
	for (int side = 0; side < 6; side++)
		copy_face(tile, faces + (6 + side) * area, side / 2, side % 2 ? n + 1 : 0, 1);
}

static double relax(const double *old, double *next) {
	const int row = n + 2, plane = row * row;
	double sum = 0;
	for (int i = 1; i <= n; i++)
		for (int j = 1; j <= n; j++)
			for (int at = i * plane + j * row + 1, end = at + n; at < end; at++)
				sum += next[at] = (old[at - 1] + old[at + 1] + old[at - row] + old[at + row] + old[at - plane] + old[at + plane]) / 6;
	return sum;
}

int main(int argc, char **argv) {
	int rank, size, dims[3] = {0}, periodic[] = {1, 1, 1};
	MPI_Comm grid;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Dims_create(size, 3, dims);
	MPI_Cart_create(MPI_COMM_WORLD, 3, dims, periodic, 0, &grid);
	n = atoi(argv[1]);
	const int points = (n + 2) * (n + 2) * (n + 2), steps = atoi(argv[2]);
	double *tiles = calloc(2 * points + 12 * n * n, sizeof *tiles), heat = 0;
	for (int i = 0; i < points; i++)
		tiles[i] = rank;
	MPI_Barrier(grid);
	const double start = MPI_Wtime();
	for (int step = 0; step < steps; step++) {
		exchange(tiles + step % 2 * points, tiles + 2 * points, grid);
		heat = relax(tiles + step % 2 * points, tiles + (step + 1) % 2 * points) / n / n / n;
		if (step % 10 == 9 || step == steps - 1)
			MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, grid);
	}
	if (rank == 0)
		printf("Loop time of %f\n", MPI_Wtime() - start);
	MPI_Finalize();
	return (int)(heat + 0.5) != size * (size - 1) / 2;
}
