"""Prints the microseconds of mpi4py's small calls between two ranks: the median of several batches."""

import statistics
from array import array
from collections.abc import Callable

from mpi4py import MPI

BATCHES, ROUNDS = 9, 10000
world = MPI.COMM_WORLD
rank = world.rank
out, into = array("d", [rank + 1]), array("d", [0])


def pingpong() -> None:
    if rank == 0:
        world.Send(out, 1)
        world.Recv(into, 1)
    else:
        world.Recv(into, 0)
        world.Send(into, 0)
    assert into[0] == 1


def pickled() -> None:
    if rank == 0:
        world.send({"step": 1}, 1)
        assert world.recv(source=1) == {"step": 1}
    else:
        world.send(world.recv(source=0), 0)


def allreduce() -> None:
    world.Allreduce(out, into)
    assert into[0] == 3


def seconds(case: Callable[[], None]) -> float:
    world.Barrier()
    start = MPI.Wtime()
    for _ in range(ROUNDS):
        case()
    return (MPI.Wtime() - start) / ROUNDS


for case, operations in (pingpong, 2), (pickled, 2), (allreduce, 1):
    typical = statistics.median(seconds(case) for _ in range(BATCHES))
    if rank == 0:
        print(case.__name__, typical / operations * 1e6)
