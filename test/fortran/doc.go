// Package fortran tests the Fortran interfaces of an installed tree, with gfortran and flang: "make test-fortran".
package fortran
