//go:build (amd64 || arm64) && !race && !asan && !msan

package footprint

// #cgo LDFLAGS: -Wl,--wrap=x_cgo_mmap -Wl,--wrap=x_cgo_thread_start -Wl,--wrap=free
// #cgo LDFLAGS: -Wl,--wrap=pthread_create -Wl,--wrap=pthread_attr_init -Wl,--wrap=pthread_getattr_np
import "C"
