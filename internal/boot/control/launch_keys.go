package control

import "strings"

// KeyPrefix opens the variables that carry keys of MPI_INFO_ENV to a process.
const KeyPrefix = "NAVETTE_INFO_"

// ErrhandlerKey names the initial error handler, in MPI_INFO_ENV and among the hints of a spawn.
const ErrhandlerKey = "mpi_initial_errhandler"

// KeyVariable returns the variable that carries a key of MPI_INFO_ENV.
func KeyVariable(key string) string { return KeyPrefix + strings.ToUpper(key) }
