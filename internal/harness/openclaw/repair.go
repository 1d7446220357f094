package openclaw

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strconv"
)

// repair makes the published schema say what OpenClaw's own validator does.
func repair(document any) {
	embedded := 0
	walkSchema(document, func(schema object) bool {
		// Plugins' schemas are pasted in whole, with references to their own root.
		if schema["$defs"] != nil {
			embedded++
			schema["$id"] = schemaURL + ":" + strconv.Itoa(embedded)
		}
		// The schema describes values after their defaults have been filled in.
		if required, ok := schema["required"].([]any); ok {
			schema["required"] = slices.DeleteFunc(required, func(key any) bool {
				name, _ := key.(string)
				return lookup(schema, "properties", name, "default") != nil
			})
		}
		// Prose is much of the schema's weight, and Berth shows none of it.
		delete(schema, "title")
		delete(schema, "description")
		return true
	})
}

// shareRepeats replaces each repeat of a subschema with a reference to the
// first. The schema is published with everything inlined, and would take twice
// the memory when compiled.
func shareRepeats(document any) {
	anchors := map[[sha256.Size]byte]string{}
	walkSchema(document, func(schema object) bool {
		if schema["$id"] != nil {
			return false // References within an embedded schema cannot leave it.
		}
		if schema["properties"] == nil && schema["anyOf"] == nil {
			return true
		}
		encoded, _ := json.Marshal(schema) // It was decoded from JSON.
		digest := sha256.Sum256(encoded)
		if anchor, seen := anchors[digest]; seen {
			clear(schema)
			schema["$ref"] = anchor
			return false
		}
		anchors[digest] = "#s" + strconv.Itoa(len(anchors))
		schema["$id"] = anchors[digest]
		return true
	})
}

// walkSchema visits node, and then the schemas within it if visit says so. It
// follows keywords only, since a property may be named like one.
func walkSchema(node any, visit func(schema object) (descend bool)) {
	switch node := node.(type) {
	case []any:
		for _, each := range node {
			walkSchema(each, visit)
		}
	case object:
		if !visit(node) {
			return
		}
		for _, keyword := range []string{"properties", "$defs"} {
			named, _ := node[keyword].(object)
			for _, each := range named {
				walkSchema(each, visit)
			}
		}
		for _, keyword := range []string{"additionalProperties", "propertyNames", "items", "allOf", "anyOf", "oneOf", "then"} {
			walkSchema(node[keyword], visit)
		}
	}
}
