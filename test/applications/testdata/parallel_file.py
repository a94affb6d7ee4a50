"""Writes one HDF5 file from all ranks, and prints digests of what a serial reader finds in it."""

import hashlib

import h5py
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
own = numpy.random.default_rng(world.rank).random((300, 40))
layouts = {"contiguous": {}, "chunked": {"chunks": (64, 16)}, "compressed": {"chunks": (64, 16), "compression": "gzip"}}
columns = numpy.s_[:, world.rank :: world.size]

with h5py.File("shared.h5", "w", driver="mpio", comm=world) as file:
    for name, layout in layouts.items():
        table = file.create_dataset(name, (300, 40 * world.size), "f8", **layout)
        with table.collective:
            table[columns] = own
    file.create_dataset("independent", (world.size, 40), "f8")[world.rank] = own[0]

with h5py.File("shared.h5", "r", driver="mpio", comm=world) as file:
    for name in layouts:
        with file[name].collective:
            assert (file[name][columns] == own).all()

if world.rank == 0:
    with h5py.File("shared.h5", "r") as file:
        for name, table in file.items():
            print(name, table.shape, hashlib.sha256(table[...].tobytes()).hexdigest())
