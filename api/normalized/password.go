package normalized

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// PasswordEncoding is a form of password, named as its XML element is.
type PasswordEncoding string

// The forms of password.
const (
	Plain      PasswordEncoding = "password"
	SHA256     PasswordEncoding = "password_sha256_hex"
	DoubleSHA1 PasswordEncoding = "password_double_sha1_hex"
)

// Locked returns a hash that no known password has.
func Locked() Password {
	return Password{Encoding: SHA256, Hash: strings.Repeat("0", 2*sha256.Size)}
}

// Hashed hashes a plain password, or checks one that is already hashed.
// Its errors never hold the value.
func Hashed(encoding PasswordEncoding, value string) (Password, error) {
	if encoding == Plain {
		sum := sha256.Sum256([]byte(value))
		return Password{Encoding: SHA256, Hash: hex.EncodeToString(sum[:])}, nil
	}
	digits := 2 * sha256.Size
	if encoding == DoubleSHA1 {
		digits = 40
	}
	// Tools that print a hash end it with a newline.
	value = strings.TrimSpace(value)
	if len(value) != digits {
		return Password{}, fmt.Errorf("must be %d hexadecimal digits, but has %d characters", digits, len(value))
	}
	if _, err := hex.DecodeString(value); err != nil {
		return Password{}, fmt.Errorf("must be %d hexadecimal digits, but has other characters", digits)
	}
	return Password{Encoding: encoding, Hash: strings.ToLower(value)}, nil
}
