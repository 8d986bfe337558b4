package normalized

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// Hash returns a short identifier of a value's JSON.
func Hash[T any](value T) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(value); err != nil {
		panic(fmt.Sprintf("hashing a %T: %v", value, err))
	}
	return hex.EncodeToString(hash.Sum(nil)[:10])
}
