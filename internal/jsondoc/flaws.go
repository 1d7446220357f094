package jsondoc

import "berth/internal/fault"

// maxFlaws keeps the report on a generated document readable.
const maxFlaws = 20

// Flaws reports, each at its path, what JSON5 allows but programs disagree
// about: keys given twice, and numbers that are not finite as 64-bit floats.
func (d *Doc) Flaws() error {
	var flaws []error
	d.root.Walk(func(path Path, v *Value) bool {
		if len(flaws) >= maxFlaws {
			return false
		}
		if v.kind == Number && v.scalar.strict == "" {
			flaws = append(flaws, fault.Invalid(path.Pointer(), "The number at %s is not finite. Use a number nearer zero", path))
		}
		for _, key := range repeatedKeys(v, maxFlaws-len(flaws)) {
			twice := path.To(key)
			flaws = append(flaws, fault.Invalid(twice.Pointer(), "The key %s appears more than once. Keep only one", twice))
		}
		return true
	})
	return fault.Join(flaws...)
}

func repeatedKeys(v *Value, limit int) []string {
	if v.kind != Object || len(v.children) < 2 {
		return nil
	}
	var repeated []string
	counts := map[string]int{}
	for _, member := range v.children {
		counts[member.key.text]++
		if counts[member.key.text] == 2 && len(repeated) < limit {
			repeated = append(repeated, member.key.text)
		}
	}
	return repeated
}
