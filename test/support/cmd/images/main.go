// Images builds the image that its argument names, and writes the archive to standard output.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/gatehouse-operator/gatehouse/test/support/images"
)

func main() {
	var from images.Sources
	flag.StringVar(&from.Local, "local", ".local", "the directory of the downloads")
	flag.StringVar(&from.Programs, "programs", ".local/bin", "the directory of the built Go programs")
	flag.StringVar(&from.Tag, "tag", "dev", "the tag of the two services' images")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "name one image of", images.Names())
		os.Exit(2)
	}
	if err := images.Write(context.Background(), os.Stdout, flag.Arg(0), from); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
