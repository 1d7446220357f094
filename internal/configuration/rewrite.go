package configuration

import (
	"cmp"
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/harness"
	"berth/internal/jsondoc"
	"berth/internal/provider"
)

// listEntry is the least that OpenClaw accepts in a provider's list of models.
type listEntry struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// CheckRewrite reports why no model of target's provider can be written into
// the document for a Harness, if there is a reason.
func (d Document) CheckRewrite(target provider.Target, id harness.ID) error {
	if d.Provider(target.Name).Kind == provider.Compatible && target.Kind != provider.Compatible {
		path := providerPath(target.Name, "baseUrl")
		return refuseAt(path, "%s sends this provider's requests elsewhere. Remove it to use %s", path, target.Kind.Label())
	}
	if err := cmp.Or(d.checkObjects(settingsPath), d.checkObjects(providerPath(target.Name))); err != nil {
		return err
	}
	if kind := d.at(modelPath).Kind(); kind != jsondoc.Missing && kind != jsondoc.String && kind != jsondoc.Object {
		return refuseAt(modelPath, "%s must be a string or an object. Make it one, or remove it", modelPath)
	}
	if list := providerPath(target.Name, "models"); !isArrayOf(d.at(list), hasStringID) {
		return refuseAt(list, "%s must be an array of objects that each have a string id. Make it one, or remove it", list)
	}
	if id == harness.Codex {
		return d.checkPlugins()
	}
	return nil
}

// checkObjects refuses anything but an object at path, or on the way to it.
func (d Document) checkObjects(path jsondoc.Path) error {
	for i := range path {
		if kind := d.at(path[:i+1]).Kind(); kind != jsondoc.Missing && kind != jsondoc.Object {
			return fault.Under(valuesPointer, jsondoc.Mismatch(path[:i+1], jsondoc.Object))
		}
	}
	return nil
}

// isArrayOf reports whether v is missing, or an array whose elements all fit.
func isArrayOf(v *jsondoc.Value, fits func(*jsondoc.Value) bool) bool {
	misfit := func(element *jsondoc.Value) bool { return !fits(element) }
	return v == nil || v.Kind() == jsondoc.Array && !slices.ContainsFunc(v.Children(), misfit)
}

func isString(v *jsondoc.Value) bool { return v.Kind() == jsondoc.String }

func hasStringID(v *jsondoc.Value) bool { return isString(v.At("id")) }

// WithModel makes target the primary model, in the given Harness. It changes
// agents.defaults.model, agents.defaults.models, the provider's list of models
// and the Codex plugin's entries, and nothing else.
func (d Document) WithModel(target provider.Target, id harness.ID) (Document, error) {
	if err := d.CheckRewrite(target, id); err != nil {
		return Document{}, err
	}
	change := modelChange{edit: d.source.Edit(), from: d.primaryRef(), to: target}
	change.setPrimary()
	inUse := change.oldIsInUse()
	change.handOverSettings(inUse)
	change.edit.Set(settingsPath.To(target.Ref(), "agentRuntime", "id"), id)
	change.updateList(inUse)
	d.setCodexPlugin(change.edit, id)
	return asDocument(change.edit.Done())
}

// modelChange is one move of the primary model.
type modelChange struct {
	edit *jsondoc.Editor
	from string // as <provider>/<id>, or empty
	to   provider.Target
}

func (c modelChange) setPrimary() {
	if isString(c.edit.At(modelPath)) {
		c.edit.Set(modelPath, c.to.Ref())
		return
	}
	ensureAgents(c.edit)
	c.edit.Set(primaryPath, c.to.Ref())
}

// ensureAgents puts a new agents section ahead of the models section, so that
// the text is the same whichever of them was written first.
func ensureAgents(edit *jsondoc.Editor) {
	if models := (jsondoc.Path{"models"}); edit.At(models) != nil && edit.At(jsondoc.Path{"agents"}) == nil {
		edit.InsertBefore(models, "agents", struct{}{})
	}
}

// oldIsInUse reports whether anything but its own settings names the old model.
func (c modelChange) oldIsInUse() bool {
	own, found := c.edit.At(settingsPath.To(c.from)), false
	c.edit.At(nil).Walk(func(_ jsondoc.Path, v *jsondoc.Value) bool {
		found = found || v != own && (v.Text() == c.from || v.Key() == c.from)
		return !found && v != own
	})
	return found
}

func (c modelChange) handOverSettings(keepOld bool) {
	oldPath, newPath := settingsPath.To(c.from), settingsPath.To(c.to.Ref())
	switch old := c.edit.At(oldPath); {
	case old == nil:
	case c.edit.At(newPath) != nil:
		c.addMissing(newPath, old)
		if !keepOld {
			c.edit.Remove(oldPath)
		}
	case keepOld:
		c.edit.Set(newPath, old.JSON())
	default:
		c.edit.Rename(oldPath, c.to.Ref())
	}
}

// addMissing fills the gaps in the settings at path: a model's own come first.
func (c modelChange) addMissing(path jsondoc.Path, inherited *jsondoc.Value) {
	// OpenClaw knows a handful of settings, and each edit reads the whole text.
	const most = 16
	if inherited.Kind() != jsondoc.Object || len(inherited.Children()) > most {
		return
	}
	for _, setting := range inherited.Children() {
		if own := path.To(setting.Key()); c.edit.At(own) == nil {
			c.edit.Set(own, setting.JSON())
		}
	}
}

func (c modelChange) updateList(keepOld bool) {
	path := providerPath(c.to.Name, "models")
	list := c.edit.At(path)
	// A block without an address would fail OpenClaw's schema if the provider
	// changed again, so the list waits for [Document.WithBaseURL].
	hasAddress := c.edit.At(providerPath(c.to.Name, "baseUrl")).Text() != ""
	if list == nil && !hasAddress || indexOfModel(list, c.to.Model) >= 0 {
		return
	}
	oldID, sameProvider := strings.CutPrefix(c.from, c.to.Name+"/")
	i := indexOfModel(list, oldID)
	if keepOld || !sameProvider || i < 0 {
		c.edit.Append(path, listEntry{c.to.Model, c.to.Model})
		return
	}
	c.edit.Set(path.Index(i).To("id"), c.to.Model)
	if name := path.Index(i).To("name"); c.edit.At(name).Text() == oldID {
		c.edit.Set(name, c.to.Model)
	}
}

// WithBaseURL gives target's provider its base URL. Where the provider has no
// api or no list of models, which OpenClaw requires, it adds them.
func (d Document) WithBaseURL(target provider.Target) (Document, error) {
	edit := d.source.Edit()
	edit.Set(providerPath(target.Name, "baseUrl"), target.BaseURL)
	if api := providerPath(target.Name, "api"); d.at(api) == nil {
		edit.Set(api, target.API)
	}
	if list := providerPath(target.Name, "models"); d.at(list) == nil {
		edit.Set(list, []listEntry{})
		if primary := d.Primary(); primary.Name == target.Name {
			edit.Append(list, listEntry{primary.Model, primary.Model})
		}
	}
	return asDocument(edit.Done())
}
