package api

import (
	"encoding/json"

	"github.com/danielgtaylor/huma/v2"
)

// clearable is a field of a patch for which null is not the same as leaving it out.
type clearable[T any] struct {
	// value is nil if the field was left out, and points to nil if it was null.
	value **T
}

func (c *clearable[T]) UnmarshalJSON(text []byte) error {
	c.value = new(*T)
	return json.Unmarshal(text, c.value)
}

func (clearable[T]) Schema(schemas huma.Registry) *huma.Schema { return orNull(schemaOf[T](schemas)) }
