"""Stands for the reader's own use of mpi4py.futures."""

import os

from mpi4py.futures import MPIPoolExecutor

if __name__ == "__main__":
    with MPIPoolExecutor() as pool:
        assert list(pool.map(abs, [-1, -2, -3])) == [1, 2, 3]
        assert pool.num_workers == int(os.environ["NAVETTE_USIZE"]) - 1
