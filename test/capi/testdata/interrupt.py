"""Ctrl-C must still raise KeyboardInterrupt once Python has loaded the library."""

import ctypes
import os
import signal
import sys
import time

mpi = ctypes.CDLL(sys.argv[1])
assert mpi.MPI_Init(None, None) == 0
try:
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(30)
except KeyboardInterrupt:
    print("interrupted")
assert mpi.MPI_Finalize() == 0
