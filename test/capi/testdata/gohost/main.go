// A Go program that reaches MPI through C, which the library must refuse.
package main

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>

static int init_through(const char *path) {
	int (*init)(int *, char ***) = dlsym(dlopen(path, RTLD_NOW), "MPI_Init");
	return init(0, 0);
}
*/
import "C"

import "os"

func main() { os.Exit(int(C.init_through(C.CString(os.Args[1])))) }
