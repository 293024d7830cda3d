package protocol

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Validator is a value with rules that its struct tags cannot state.
type Validator interface {
	Validate() error
}

// variant is a union kept in one struct. Its tags make every member's fields optional, and
// requiredKeys names those that the present member needs.
type variant interface {
	requiredKeys() []string
}

// DecodeParams decodes into the pointer v as strictly as real bridges do. It refuses a missing
// key, a null that stands for "absent" and an empty optional string (unless the field is tagged
// wire:"blank"), and calls Validate at every level. Unknown keys are tolerated.
func DecodeParams(params jsontext.Value, v any) error {
	if len(params) == 0 {
		params = jsontext.Value("{}")
	}
	var tree any
	if err := errors.Join(Unmarshal(params, &tree), Unmarshal(params, v)); err != nil {
		return err
	}
	return checkShape("params", tree, reflect.ValueOf(v).Elem())
}

// checkShape compares a decoded value with the JSON that it came from.
func checkShape(path string, tree any, v reflect.Value) error {
	if v.Type() == reflect.TypeFor[jsontext.Value]() {
		return nil
	}
	if tree == nil {
		if v.Kind() == reflect.Pointer || v.Type() == reflect.TypeFor[NullString]() {
			return nil
		}
		return fmt.Errorf("%s must not be null", path)
	}
	v = reflect.Indirect(v)
	var err error
	switch tree := tree.(type) {
	case []any:
		for i := 0; v.Kind() == reflect.Slice && i < v.Len() && err == nil; i++ {
			err = checkShape(fmt.Sprintf("%s[%d]", path, i), tree[i], v.Index(i))
		}
	case map[string]any:
		if v.Kind() == reflect.Struct {
			err = checkFields(path, tree, v)
		}
	}
	if validator, ok := v.Interface().(Validator); ok && err == nil {
		err = validator.Validate()
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return err
}

func checkFields(path string, object map[string]any, v reflect.Value) error {
	var needed []string
	if union, ok := v.Interface().(variant); ok {
		needed = union.requiredKeys()
	}
	for _, field := range reflect.VisibleFields(v.Type()) {
		key, flags, _ := strings.Cut(field.Tag.Get("json"), ",")
		if key == "" {
			continue
		}
		optional := strings.Contains(flags, "omit") && !slices.Contains(needed, key)
		tree, present := object[key]
		switch {
		case !present && optional:
		case !present:
			return fmt.Errorf("%s.%s is required", path, key)
		case optional && tree == nil && field.Type.Kind() == reflect.Pointer:
			return fmt.Errorf("%s.%s must not be null", path, key)
		case optional && tree == "" && field.Type.Kind() == reflect.String && field.Tag.Get("wire") != "blank":
			return fmt.Errorf("%s.%s must not be empty", path, key)
		default:
			if err := checkShape(path+"."+key, tree, v.FieldByIndex(field.Index)); err != nil {
				return err
			}
		}
	}
	return nil
}

// marshalVariant encodes a struct, and adds those of the required keys that their tags left out.
func marshalVariant(plain any, required []string) ([]byte, error) {
	out, err := Marshal(plain)
	if err != nil {
		return nil, err
	}
	for field, value := range reflect.ValueOf(plain).Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !value.IsZero() || !slices.Contains(required, key) {
			continue
		}
		zero, err := Marshal(value.Interface())
		if err != nil {
			return nil, err
		}
		out = fmt.Appendf(out[:len(out)-1], ",%q:%s}", key, zero)
	}
	return out, nil
}

func nonEmpty(name, value string) error {
	if value == "" {
		return fmt.Errorf("%s must not be empty", name)
	}
	return nil
}

func oneOf(name, value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("%s is %q, and must be one of: %s", name, value, strings.Join(allowed, ", "))
	}
	return nil
}
