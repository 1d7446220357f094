package draft

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"berth/internal/configuration"
	"berth/internal/provider"
)

const maxModelID = 256

// ChooseModel picks a model from the list, or none for an empty ID. An ID that
// is not in the list is ignored: it was posted for another provider.
type ChooseModel struct{ ID string }

func (a ChooseModel) apply(d Draft) (Draft, error) {
	switch {
	case a.ID == "" && !d.isManual():
		return d.withoutModel(), nil
	case !d.lists(a.ID):
		return d, nil
	}
	return d.withListedModel(a.ID)
}

// TypeModel is typing a model ID, which is used whole, slashes and all.
type TypeModel struct{ Text string }

func (a TypeModel) apply(d Draft) (Draft, error) {
	if a.Text == "" && !d.isManual() {
		return d, nil
	}
	d.ModelText, d.PrefersManual = a.Text, true
	return d.settleModel()
}

// SetManual switches between the list and the text input. The model carries
// over, unless the list does not have it.
type SetManual struct{ On bool }

func (a SetManual) apply(d Draft) (Draft, error) {
	if a.On == d.isManual() || len(d.models()) == 0 {
		return d, nil
	}
	d.PrefersManual, d.ModelText = a.On, d.Model
	if !a.On && !d.lists(d.Model) {
		d = d.withoutModel()
	}
	return d, nil
}

// StoreModels keeps the models that a Compatible endpoint listed. BaseURL is
// that of the [View.Target] that was asked; a reply from another is dropped.
type StoreModels struct {
	BaseURL string
	Models  []provider.Model
}

func (a StoreModels) apply(d Draft) (Draft, error) {
	if d.Provider != provider.Compatible || a.BaseURL != d.target(d.lastGoodDocument()).BaseURL {
		return d, nil
	}
	d.Listed = slices.DeleteFunc(slices.Clone(a.Models), func(m provider.Model) bool {
		return m.ID == "" || m.ID != strings.TrimSpace(m.ID) || checkModelID(FieldModel, m.ID) != nil
	})
	typed := strings.TrimSpace(d.ModelText)
	d.PrefersManual = typed != d.Model || typed != "" && !d.lists(typed)
	return d, nil
}

func (d Draft) models() []provider.Model {
	if d.Provider == provider.Compatible {
		return d.Listed
	}
	return d.Provider.Models()
}

func (d Draft) lists(id string) bool {
	return slices.ContainsFunc(d.models(), func(m provider.Model) bool { return m.ID == id })
}

func (d Draft) isManual() bool { return d.PrefersManual || len(d.models()) == 0 }

func (d Draft) modelField() Field {
	if d.isManual() {
		return FieldManualModel
	}
	return FieldModel
}

func (d Draft) listChoice() string {
	if d.isManual() {
		return ""
	}
	return d.Model
}

// withoutModel leaves the JSON alone: its model's settings pass to the next.
func (d Draft) withoutModel() Draft {
	d.Model, d.ModelText = "", ""
	return d
}

// withModel writes id into the JSON and, if that works, puts it in effect.
func (d Draft) withModel(id string) (Draft, error) {
	target := provider.Target{Kind: d.Provider, Name: d.ProviderName, Model: id}
	d, err := d.rewrite(func(doc configuration.Document) (configuration.Document, error) {
		return doc.WithModel(target, d.Harness)
	})
	if err == nil {
		d.Model = id
	}
	return d, err
}

// withListedModel also fills the text input, ready for the toggle.
func (d Draft) withListedModel(id string) (Draft, error) {
	d, err := d.withModel(id)
	if err == nil {
		d.ModelText, d.PrefersManual = id, false
	}
	return d, err
}

func (d Draft) settleModel() (Draft, error) {
	id := strings.TrimSpace(d.ModelText)
	if id == d.Model || d.ModelText == d.Model {
		return d, nil
	}
	if id == "" {
		d.Model = ""
		return d, nil
	}
	if err := checkModelID(FieldManualModel, id); err != nil {
		return d, err
	}
	return d.withModel(id)
}

func checkModelID(f Field, id string) error {
	switch {
	case utf8.RuneCountInString(id) > maxModelID:
		return refuse(f, "A model ID must be %d characters or fewer", maxModelID)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) }):
		return refuse(f, "A model ID must not contain invisible characters. Type it again")
	}
	return nil
}

func (d Draft) checkModelGiven() error {
	switch {
	case strings.TrimSpace(d.ModelText) != "":
		return nil
	case d.isManual():
		return refuse(FieldManualModel, "Enter a model ID")
	}
	return refuse(FieldModel, "Choose a model")
}
