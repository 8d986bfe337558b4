package manifest

import (
	"errors"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// Bool is a switch: true or false, yes or no, on or off, enabled or disabled,
// 1 or 0, quoted or not, in any letter case.
// +kubebuilder:validation:Type=""
// +kubebuilder:pruning:PreserveUnknownFields
type Bool string

// The values of a Bool that is set.
const (
	True  Bool = "true"
	False Bool = "false"
)

// UnmarshalJSON reduces every spelling to True, False or the empty Bool.
func (b *Bool) UnmarshalJSON(data []byte) error {
	switch strings.ToLower(strings.Trim(string(data), `"`)) {
	case "", "null":
		*b = ""
	case "1", "true", "yes", "on", "enable", "enabled":
		*b = True
	case "0", "false", "no", "off", "disable", "disabled":
		*b = False
	default:
		return errors.New("is neither true nor false")
	}
	return nil
}

// Or returns the switch's value, or the fallback if it is not set.
func (b Bool) Or(fallback bool) bool {
	if b == "" {
		return fallback
	}
	return b == True
}

// Int is a whole number, quoted or not.
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:Format=""
// +kubebuilder:pruning:PreserveUnknownFields
type Int int32

// UnmarshalJSON reads a number with or without quotes.
func (i *Int) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	number, err := strconv.ParseInt(strings.Trim(string(data), `"`), 10, 32)
	if errors.Is(err, strconv.ErrRange) {
		return errors.New("is out of range")
	}
	if err != nil {
		return errors.New("is not a whole number")
	}
	*i = Int(number)
	return nil
}

// Settings maps paths such as logger/level to a scalar, a list of scalars, a
// nested map, or a reference of the form {valueFrom: {secretKeyRef: {name, key}}}.
type Settings map[string]apiextensionsv1.JSON
