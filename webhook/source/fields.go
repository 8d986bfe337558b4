package source

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/gatehouse-operator/gatehouse/webhook/decode"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

// fieldMerge merges two values of one API type field by field.
type fieldMerge struct {
	// laterWins lets later scalars replace earlier ones, and leaves earlier lists whole.
	// Otherwise earlier scalars stay, and lists merge by position.
	laterWins bool
	// lost, if set, hears of each later value that differs and does not win.
	lost func(finding.Path)
}

func (b fieldMerge) values(kept, later reflect.Value, path finding.Path) {
	valueType := kept.Type()
	switch {
	case later.IsZero():
	case kept.IsZero():
		kept.Set(later)
	case decode.IsLeaf(valueType), valueType.Kind() == reflect.Pointer && decode.IsLeaf(valueType.Elem()):
		if b.laterWins {
			kept.Set(later)
		}
		b.compare(kept, later, path)
	case valueType.Kind() == reflect.Pointer:
		b.values(kept.Elem(), later.Elem(), path)
	case valueType.Kind() == reflect.Struct:
		fields := decode.Fields(valueType)
		for _, name := range fields.Names {
			index := fields.Field(name).Index
			b.values(kept.FieldByIndex(index), later.FieldByIndex(index), path.Child(name))
		}
	case valueType.Kind() == reflect.Map:
		b.maps(kept, later, path)
	default:
		b.lists(kept, later, path)
	}
}

func (b fieldMerge) compare(kept, later reflect.Value, path finding.Path) {
	if b.lost != nil && !equality.Semantic.DeepEqual(kept.Interface(), later.Interface()) {
		b.lost(path)
	}
}

func (b fieldMerge) maps(kept, later reflect.Value, path finding.Path) {
	keys := later.MapKeys()
	slices.SortFunc(keys, func(x, y reflect.Value) int { return strings.Compare(x.String(), y.String()) })
	for _, key := range keys {
		if b.laterWins || !kept.MapIndex(key).IsValid() {
			kept.SetMapIndex(key, later.MapIndex(key))
		}
		b.compare(kept.MapIndex(key), later.MapIndex(key), path.Child(key.String()))
	}
}

func (b fieldMerge) lists(kept, later reflect.Value, path finding.Path) {
	switch {
	case b.laterWins:
		b.compare(kept, later, path)
	case kept.Type() == reflect.TypeFor[[]corev1.EnvVar]():
		kept.Set(reflect.AppendSlice(kept, later))
	default:
		for i := range later.Len() {
			if i < kept.Len() {
				b.values(kept.Index(i), later.Index(i), path.Index(i))
			} else {
				kept.Set(reflect.Append(kept, later.Index(i)))
			}
		}
	}
}
