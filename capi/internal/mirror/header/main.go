// Header prints the C declarations of the memory that Go shares with the C fast path.
// Offsets depend on the toolchain too, so the build runs it and the result is not committed.
package main

import (
	"fmt"

	"github.com/navette-mpi/navette/capi/internal/bind"
)

func main() {
	fmt.Printf("#include <stdbool.h>\n#include <stdint.h>\n\n#define MIRROR_FINGERPRINT %#xu\n%s", bind.SharedFingerprint(), bind.Shared().Header())
}
