package decode

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// FieldSet holds a struct's fields by their keys in JSON, with embedded structs flattened.
type FieldSet struct {
	// Names are in the order of declaration.
	Names  []string
	byName map[string]reflect.StructField
}

// Field returns the field with a key.
func (s *FieldSet) Field(name string) reflect.StructField {
	return s.byName[name]
}

var fieldSets sync.Map

// Fields returns the fields of a struct type.
func Fields(structType reflect.Type) *FieldSet {
	if cached, found := fieldSets.Load(structType); found {
		return cached.(*FieldSet)
	}
	set := &FieldSet{byName: map[string]reflect.StructField{}}
	set.add(structType, nil)
	fieldSets.Store(structType, set)
	return set
}

func (s *FieldSet) add(structType reflect.Type, prefix []int) {
	for field := range structType.Fields() {
		field.Index = slices.Concat(prefix, field.Index)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case name == "" && field.Anonymous:
			s.add(field.Type, field.Index)
		case name != "" && name != "-":
			s.Names = append(s.Names, name)
			s.byName[name] = field
		}
	}
}
