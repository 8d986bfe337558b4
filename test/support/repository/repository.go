// Package repository finds files in the checkout.
package repository

import (
	"os"
	"path/filepath"
)

// Path joins names onto the nearest directory, from the working one up, that has a go.mod.
func Path(names ...string) string {
	root, _ := os.Getwd() // An empty root gives a relative path, which fails where it is used.
	for root != filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
		root = filepath.Dir(root)
	}
	return filepath.Join(append([]string{root}, names...)...)
}
