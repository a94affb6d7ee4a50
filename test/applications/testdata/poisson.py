"""Solves Poisson's equation on a square with several of PETSc's solvers."""

from petsc4py import PETSc

SIDE = 48
grid = PETSc.DMDA().create([SIDE, SIDE], stencil_width=1)
matrix, load, solution = grid.createMatrix(), grid.createGlobalVec(), grid.createGlobalVec()
row, column = PETSc.Mat.Stencil(), PETSc.Mat.Stencil()
(left, right), (bottom, top) = grid.getRanges()
for j in range(bottom, top):
    for i in range(left, right):
        row.index = (i, j)
        for x, y, value in [(i, j, 4), (i - 1, j, -1), (i + 1, j, -1), (i, j - 1, -1), (i, j + 1, -1)]:
            if 0 <= x < SIDE and 0 <= y < SIDE:
                column.index = (x, y)
                matrix.setValueStencil(row, column, value)
matrix.assemble()
load.set(1)

for method, preconditioner in [("cg", "jacobi"), ("pipecg", "bjacobi"), ("gmres", "asm"), ("cg", "gamg"), ("preonly", "lu")]:
    solver = PETSc.KSP().create()
    solver.setOperators(matrix)
    solver.setType(method)
    solver.setTolerances(rtol=1e-10)
    solver.getPC().setType(preconditioner)
    if preconditioner == "lu":
        solver.getPC().setFactorSolverType("mumps")  # which calls MPI from Fortran
    solver.solve(load, solution)
    assert solver.getConvergedReason() > 0
    PETSc.Sys.Print(PETSc.COMM_WORLD.size, method, preconditioner, solver.getIterationNumber(), solution.norm())
