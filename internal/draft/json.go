package draft

import (
	"cmp"
	"slices"

	"berth/internal/configuration"
	"berth/internal/plaintext"
)

// EditJSON is typing in Configuration JSON. The text is always kept, and what
// is wrong with it is [View.Problem].
type EditJSON struct{ Text string }

func (a EditJSON) apply(d Draft) (Draft, error) {
	if text := plaintext.Normalize(a.Text); text != d.JSON {
		d = d.withTypedJSON(text)
		d.BeforeReset = ""
	}
	return d, nil
}

// withTypedJSON moves the inputs after whatever the edit changed. It compares
// documents rather than the JSON with the form, because a form whose model was
// cleared differs from its JSON, and an unrelated edit must not undo that.
func (d Draft) withTypedJSON(text string) Draft {
	before := d.lastGoodDocument()
	after, err := configuration.ParseDocument(text)
	if err != nil {
		d.JSON, d.LastGoodJSON = text, before.Text()
		return d
	}
	d.JSON, d.LastGoodJSON = text, ""

	next := d.followProvider(before, after).followHarness(before, after).followModel(before, after)
	switched := next.Provider != d.Provider || next.ProviderName != d.ProviderName
	if written := after.Provider(next.ProviderName); written.BaseURL != before.Provider(next.ProviderName).BaseURL && next.usesProvider(written) {
		next.BaseURL, next.Listed = written.BaseURL, nil
	}
	if ids := after.Fallbacks(next.ProviderName); switched || !slices.Equal(ids, before.Fallbacks(next.ProviderName)) {
		next.Fallbacks = joinIDs(ids)
	}
	return next
}

// followProvider resets the credential with the provider, so that a key never
// goes to a provider that it was not chosen for.
func (d Draft) followProvider(before, after configuration.Document) Draft {
	target := after.Provider(d.ProviderName)
	if primary := after.Primary(); primary.Model != "" && primaryChanged(before, after) {
		target = primary
	}
	if d.usesProvider(target) {
		return d
	}
	return d.withProvider(target)
}

func (d Draft) followModel(before, after configuration.Document) Draft {
	if primaryChanged(before, after) {
		d.Model = after.Primary().Model
		d.ModelText = d.Model
		d.PrefersManual = d.PrefersManual || d.Model != "" && !d.lists(d.Model)
	}
	return d
}

func primaryChanged(before, after configuration.Document) bool {
	was, is := before.Primary(), after.Primary()
	return was.Ref() != is.Ref() || was.Kind != is.Kind
}

// ResetTemplate replaces the JSON with the starter, and writes the form's base
// URL, model and fallbacks into that. It works whatever the JSON holds.
type ResetTemplate struct{}

func (ResetTemplate) apply(d Draft) (Draft, error) {
	target := d.target(d.lastGoodDocument())
	next := d
	next.JSON, next.LastGoodJSON = configuration.Starter(), ""
	if target.BaseURL != "" {
		var err error
		next, err = next.rewrite(func(doc configuration.Document) (configuration.Document, error) { return doc.WithBaseURL(target) })
		if err != nil {
			return d, err
		}
	}
	next = next.withInputsWritten()
	if next.JSON != d.JSON {
		// A second reset must not push the typed text out of reach.
		next.BeforeReset = cmp.Or(d.BeforeReset, d.JSON)
	}
	return next, nil
}

// UndoReset brings back the JSON from before [ResetTemplate], with any model
// chosen since. It is on offer until the JSON is edited by hand.
type UndoReset struct{}

func (UndoReset) apply(d Draft) (Draft, error) {
	if d.BeforeReset == "" {
		return d, nil
	}
	current := d.lastGoodDocument().Text()
	d.JSON, d.LastGoodJSON, d.BeforeReset = d.BeforeReset, "", ""
	if _, err := d.document(); err != nil {
		d.LastGoodJSON = current
	}
	return d.withInputsWritten(), nil
}

// withInputsWritten brings a JSON that was swapped in up to date with the form,
// as far as it allows. [Draft.Plan] reports whatever could not be written.
func (d Draft) withInputsWritten() Draft {
	d, _ = d.settleBaseURL()
	if d.Model != "" && !d.agreesWith(d.lastGoodDocument()) {
		d, _ = d.withModel(d.Model)
	}
	d, _ = Apply(d, Settle{})
	return d
}

func (d Draft) agreesWith(doc configuration.Document) bool {
	primary := doc.Primary()
	return d.usesProvider(primary) && d.Model == primary.Model && d.Harness == doc.Harness()
}

func (d Draft) document() (configuration.Document, error) {
	doc, err := configuration.ParseDocument(d.JSON)
	return doc, at(FieldJSON, err)
}

// lastGoodDocument holds the values in effect, even while the JSON is broken.
func (d Draft) lastGoodDocument() configuration.Document {
	doc, err := configuration.ParseDocument(cmp.Or(d.LastGoodJSON, d.JSON))
	if err != nil {
		// Only a draft that was stored under looser rules gets here.
		doc, _ = configuration.ParseDocument(configuration.Starter())
	}
	return doc
}

// rewrite changes the JSON, or else returns d as it is.
func (d Draft) rewrite(change func(configuration.Document) (configuration.Document, error)) (Draft, error) {
	doc, err := d.document()
	if err != nil {
		return d, err
	}
	if doc, err = change(doc); err != nil {
		return d, at(FieldJSON, err)
	}
	d.JSON = doc.Text()
	return d, nil
}

func (d Draft) canRewrite() bool {
	doc, err := d.document()
	return err == nil && doc.CheckRewrite(d.target(doc), d.Harness) == nil
}
