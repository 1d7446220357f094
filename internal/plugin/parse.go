package plugin

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

// shape is what one value of the selections' JSON must look like.
type shape struct {
	kind jsondoc.Kind
	// fields are the only members that an object may have, and required the one that it must.
	fields   map[string]shape
	required string
	// each is the shape of every child, where their keys are free.
	each *shape
}

var (
	flagShape   = shape{kind: jsondoc.Bool}
	textShape   = shape{kind: jsondoc.String}
	policyShape = shape{kind: jsondoc.Object, fields: map[string]shape{"enabled": flagShape, "approval": textShape, "reviewer": textShape}}

	selectionsShape = shape{kind: jsondoc.Object, each: &shape{kind: jsondoc.Object, required: "enabled", fields: map[string]shape{
		"enabled":      flagShape,
		"toolDefaults": policyShape,
		"tools":        {kind: jsondoc.Object, each: &policyShape},
		"approvers":    {kind: jsondoc.Array, each: &textShape},
	}}}

	kindNames = map[jsondoc.Kind]string{
		jsondoc.Bool: "true or false", jsondoc.String: "text in quotes", jsondoc.Array: "a list in [ ]", jsondoc.Object: "an object in { }",
	}
)

// Parse reads selections as someone typed them, in JSON or JSON5. Blank text
// selects nothing. Its faults are at paths beneath /plugins, and values are left
// for [Check] to judge.
func Parse(text []byte) (Selections, error) {
	selections := Selections{}
	if len(bytes.TrimSpace(text)) == 0 {
		return selections, nil
	}
	doc, err := jsondoc.Parse(string(text))
	if err != nil {
		return nil, fault.Under(root.Pointer(), err)
	}
	var found problems
	found.checkShape(root, doc.Root(), selectionsShape)
	if len(found) > 0 {
		return nil, fault.Join(found...)
	}
	return selections, json.Unmarshal(doc.JSON(), &selections)
}

func (p *problems) checkShape(at jsondoc.Path, value *jsondoc.Value, want shape) {
	if value.Kind() != want.kind {
		p.add(at, "%s must be %s", at, kindNames[want.kind])
		return
	}
	if want.required != "" && value.At(want.required) == nil {
		p.checkShape(at.To(want.required), nil, want.fields[want.required])
	}
	for i, child := range value.Children() {
		field, known := want.fields[child.Key()]
		switch next := at.To(child.Key()); {
		case want.kind == jsondoc.Array:
			p.checkShape(at.Index(i), child, *want.each)
		case want.each != nil:
			p.checkShape(next, child, *want.each)
		case known:
			p.checkShape(next, child, field)
		default:
			p.add(next, "%s is not a setting. Use %s", next, either(slices.Sorted(maps.Keys(want.fields))))
		}
	}
}
