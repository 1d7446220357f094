package draft

import (
	"slices"

	"berth/internal/configuration"
	"berth/internal/harness"
)

// ChooseHarness picks the Harness, and so the execution mode. The credential and
// the model stay, unless the new Harness lacks the authentication method.
type ChooseHarness struct{ ID harness.ID }

func (a ChooseHarness) apply(d Draft) (Draft, error) {
	if a.ID == d.Harness {
		return d, nil
	}
	if d.Pinned {
		return d, refuse(FieldHarness, "The Preset fixes the Harness. Start over to choose another")
	}
	if !slices.Contains(harness.For(d.Provider), a.ID) {
		return d, refuse(FieldHarness, "Choose a Harness that can call %s", d.Provider.Label())
	}
	next, err := d.withHarness(a.ID).rewrite(func(doc configuration.Document) (configuration.Document, error) {
		if d.Model == "" {
			return doc, doc.CheckRewrite(d.target(doc), a.ID)
		}
		return doc.WithModel(d.target(doc), a.ID)
	})
	if err != nil {
		return d, err
	}
	if next.Method != d.Method {
		next = next.withoutModel()
	}
	return next, nil
}

func (d Draft) withHarness(id harness.ID) Draft {
	if d.Harness = id; !slices.Contains(d.methods(), d.Method) {
		return d.withMethod(d.methods()[0])
	}
	return d
}

func (d Draft) followHarness(before, after configuration.Document) Draft {
	changed := before.Harness() != after.Harness() || primaryChanged(before, after)
	if changed && !d.Pinned && after.Primary().Model != "" && slices.Contains(harness.For(d.Provider), after.Harness()) {
		return d.withHarness(after.Harness())
	}
	return d
}
