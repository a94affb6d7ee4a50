/* Solves Poisson's equation on a square with hypre's conjugate gradients and BoomerAMG. */
#include <HYPRE.h>
#include <HYPRE_krylov.h>
#include <HYPRE_parcsr_ls.h>
#include <stdio.h>

enum { SIDE = 96, ROWS = SIDE * SIDE };

static HYPRE_ParVector constant(HYPRE_BigInt first, HYPRE_BigInt last, double value) {
    HYPRE_IJVector vector;
    void *object;
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, first, last, &vector);
    HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(vector);
    HYPRE_IJVectorAssemble(vector);
    HYPRE_IJVectorGetObject(vector, &object);
    HYPRE_ParVectorSetConstantValues(object, value);
    return object;
}

static HYPRE_ParCSRMatrix laplacian(HYPRE_BigInt first, HYPRE_BigInt last) {
    HYPRE_IJMatrix matrix;
    void *object;
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, first, last, first, last, &matrix);
    HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR);
    HYPRE_IJMatrixInitialize(matrix);
    for (HYPRE_BigInt row = first; row <= last; row++) {
        HYPRE_BigInt columns[5] = {row};
        HYPRE_Int count = 1;
        if (row >= SIDE) columns[count++] = row - SIDE;
        if (row < ROWS - SIDE) columns[count++] = row + SIDE;
        if (row % SIDE > 0) columns[count++] = row - 1;
        if (row % SIDE < SIDE - 1) columns[count++] = row + 1;
        HYPRE_IJMatrixSetValues(matrix, 1, &count, &row, columns, (double[]){4, -1, -1, -1, -1});
    }
    HYPRE_IJMatrixAssemble(matrix);
    HYPRE_IJMatrixGetObject(matrix, &object);
    return object;
}

int main(void) {
    int rank, size;
    HYPRE_Int iterations;
    double square;
    HYPRE_Solver solver, multigrid;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    HYPRE_Initialize();
    HYPRE_BigInt first = ROWS * rank / size, last = ROWS * (rank + 1) / size - 1;
    HYPRE_ParCSRMatrix a = laplacian(first, last);
    HYPRE_ParVector b = constant(first, last, 1), x = constant(first, last, 0);

    HYPRE_BoomerAMGCreate(&multigrid);
    HYPRE_BoomerAMGSetMaxIter(multigrid, 1);
    HYPRE_BoomerAMGSetTol(multigrid, 0);
    HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &solver);
    HYPRE_PCGSetTol(solver, 1e-10);
    HYPRE_ParCSRPCGSetPrecond(solver, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, multigrid);
    HYPRE_ParCSRPCGSetup(solver, a, b, x);
    int failed = HYPRE_ParCSRPCGSolve(solver, a, b, x);
    HYPRE_PCGGetNumIterations(solver, &iterations);
    HYPRE_ParVectorInnerProd(x, x, &square);
    if (rank == 0) printf("%d ranks, %d iterations, square %.12g\n", size, (int)iterations, square);
    HYPRE_Finalize();
    MPI_Finalize();
    return failed;
}
