package render

import (
	"strconv"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
)

// ownFile is read after the user's files, so that none of them replaces what it defines.
const ownFile = "zz-gatehouse.xml"

func (d directory) markWithMacro(macro, marker string) {
	d[ownFile] = document(node("macros", leaf(macro, marker)))
}

// numericMarker turns a hash into a number above 2^62.
func numericMarker(hash string) string {
	number, _ := strconv.ParseUint(hash[:15], 16, 64) // A hash is hexadecimal.
	return strconv.FormatUint(1<<62|number, 10)
}

// textHashes spares hashing a large file once for each host that has it.
type textHashes map[string]string

func (h textHashes) of(files directory) string {
	hashed := make(map[string]string, len(files))
	for name, text := range files {
		if h[text] == "" {
			h[text] = normalized.Hash(text)
		}
		hashed[name] = h[text]
	}
	return normalized.Hash(hashed)
}
