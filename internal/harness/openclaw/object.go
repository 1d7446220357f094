package openclaw

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"berth/internal/fault"
)

// object is a decoded JSON object. Its numbers are [json.Number], so they are
// encoded again with every digit.
type object = map[string]any

func decodeValues(values json.RawMessage) (object, error) {
	decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(values))
	config, ok := decoded.(object)
	if err != nil || !ok {
		return nil, fault.Invalid("", "The Configuration must be a JSON object")
	}
	return config, nil
}

// lookup returns the value at path, or nil if there is none.
func lookup(value any, path ...string) any {
	for _, key := range path {
		parent, _ := value.(object)
		value = parent[key]
	}
	return value
}

// section returns the object at path, which it makes if need be.
func section(parent object, path ...string) object {
	for _, key := range path {
		child, ok := parent[key].(object)
		if !ok {
			child = object{}
			parent[key] = child
		}
		parent = child
	}
	return parent
}

// list returns the array at key, or nil if there is none.
func list(parent object, key string) []any {
	items, _ := parent[key].([]any)
	return items
}

// include adds item to the array at key, unless it is there.
func include(parent object, key, item string) {
	if items := list(parent, key); !slices.Contains(items, any(item)) {
		parent[key] = append(items, item)
	}
}

// envRef is how a Configuration takes a secret from the environment.
func envRef(name string) object {
	return object{"source": "env", "provider": "default", "id": name}
}
