// Chdb is the command line of the ClickHouse engine in the library that $LIBCHDB names.
// It is a program of its own because the engine can be started only once in a process.
package main

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

func main() {
	library, err := purego.Dlopen(os.Getenv("LIBCHDB"), purego.RTLD_NOW)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	var run func(argc int32, argv **byte) uintptr
	var failure func(result uintptr) string
	var output func(result uintptr) *byte
	var length func(result uintptr) uint64
	purego.RegisterLibFunc(&run, library, "chdb_query_cmdline")
	purego.RegisterLibFunc(&failure, library, "chdb_result_error")
	purego.RegisterLibFunc(&output, library, "chdb_result_buffer")
	purego.RegisterLibFunc(&length, library, "chdb_result_length")

	argv := make([]*byte, len(os.Args)+1)
	for i, arg := range os.Args {
		argv[i] = &append([]byte(arg), 0)[0]
	}
	result := run(int32(len(os.Args)), &argv[0]) //nolint:gosec // No system allows that many arguments.
	runtime.KeepAlive(argv)
	if result == 0 {
		os.Exit(1)
	}
	if message := failure(result); message != "" {
		fmt.Fprintln(os.Stderr, message)
		os.Exit(1)
	}
	if size := length(result); size > 0 {
		fmt.Print(unsafe.String(output(result), size)) //nolint:gosec // The library gives a pointer and its length.
	}
}
