package importing

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/redact"
	"berth/internal/secret"
)

const (
	maxKeys = 256
	// minDistinctive is the length from which a value is looked for in other text.
	// A shorter one may be a word, as the stand-in keys of local servers are.
	minDistinctive = 16
)

// key is a credential that was found in the home.
type key struct {
	ImportedSecret
	value string
	// stem is what a new Secret is named after.
	stem string
}

// keyring holds each value once, wherever and however often it was found.
type keyring struct {
	all     []*key
	byValue map[string]*key
}

func (r *keyring) add(stem, from, value string) *key {
	if r.byValue[value] == nil && len(r.all) <= maxKeys {
		stem = unused(stem, func(name string) bool { return slices.ContainsFunc(r.all, func(k *key) bool { return k.stem == name }) })
		r.byValue[value] = &key{ImportedSecret{From: from}, value, stem}
		r.all = append(r.all, r.byValue[value])
	}
	return r.byValue[value]
}

// distinctive passes over a variable such as WIKI_URL, which is a Secret only
// because a setting refers to it.
func (r *keyring) distinctive() []*key {
	return slices.DeleteFunc(slices.Clone(r.all), func(k *key) bool {
		return len(k.value) < minDistinctive || k.From == k.stem+inVariablesFile && !configuration.NamesCredential(k.stem)
	})
}

func (r *keyring) redactor() *redact.Redactor {
	var values []string
	for _, k := range r.distinctive() {
		values = append(values, k.value)
	}
	return redact.New(values...)
}

func unused(name string, isTaken func(string) bool) string {
	free := name
	for n := 2; isTaken(free); n++ {
		free = name + "_" + strconv.Itoa(n)
	}
	return free
}

// keep returns nil for what cannot be a Secret, such as a mask.
func (a *newAgent) keep(stem, from, value string) *key {
	value, err := secret.Clean("It", value)
	if err != nil {
		a.note(from, fault.From(err).Message)
		return nil
	}
	return a.keys.add(stem, from, value)
}

// keyAt keeps the key that v holds or refers to. It returns nil if the home has no such key.
func (a *newAgent) keyAt(path jsondoc.Path, v *jsondoc.Value, stem, from string) *key {
	if name, isWhole := configuration.WholeReference(path, v); isWhole {
		return a.variableKey(name, stem, from)
	}
	if configuration.IsSecretRef(v) {
		if value := a.home.FromFile(v); value != "" && v.At("source").Text() == "file" {
			return a.keep(stem, from, value)
		}
		a.note(from, fmt.Sprintf("Its value comes from a file, a command or a store that Berth does not read. Write \"${%s}\" there, put %[1]s in the home's .env, and import again", stem))
		return nil
	}
	isComplete := true
	value := a.substitute(v.Text(), func(name string) (string, bool) {
		known, isSet := a.variables[name]
		if !isSet {
			isComplete = false
			a.noteMissing(name, from)
		}
		return known.value, isSet
	})
	if !isComplete || strings.TrimSpace(value) == "" {
		return nil
	}
	return a.keep(stem, from, value)
}

func (a *newAgent) variableKey(name, stem, from string) *key {
	v, isSet := a.variables[name]
	if !isSet {
		a.noteMissing(name, from)
		return nil
	}
	if configuration.CanBind(name) {
		stem = name
	}
	return a.keep(stem, v.from, v.value)
}

func (a *newAgent) noteMissing(name, from string) {
	a.note(from, fmt.Sprintf("It refers to %.128s, which the home does not set. Put that in the home's .env and import again, or bind a Secret to it under Edit", name))
}

// bind gives a key to the Agent's process, under the wanted name if that is free.
func (a *newAgent) bind(k *key, wanted string) string {
	if k == a.modelKey {
		a.note("The Credential Gateway for "+k.From, "Another setting uses this key too, so the Agent's process holds it. Give that setting a key of its own")
	}
	name := unused(wanted, func(name string) bool {
		v, isSet := a.variables[name]
		return cmp.Or(a.bound[name], k) != k || isSet && strings.TrimSpace(v.value) != strings.TrimSpace(k.value)
	})
	a.bound[name] = k
	return name
}

func (a *newAgent) referTo(k *key, wanted string) *jsondoc.Value {
	return jsondoc.NewString("${" + a.bind(k, wanted) + "}")
}

// takeKeys leaves every credential in the settings as a reference to a bound Secret.
func (a *newAgent) takeKeys() {
	a.settings = a.settings.Rewrite(func(path jsondoc.Path, v *jsondoc.Value) *jsondoc.Value {
		isProviderKey := len(path) == len(providersPath)+2 && slices.Equal(path, configuration.APIKeyPath(path[len(providersPath)]))
		isSlot := v.Text() != "" && configuration.IsCredentialSlot(path)
		switch {
		case isProviderKey:
			return v
		case isSlot || configuration.IsSecretRef(v):
			wanted := configuration.EnvNameFor(path, nil)
			if name, isWhole := configuration.WholeReference(path, v); isWhole && configuration.CanBind(name) {
				wanted = name
			} else if strings.Contains(v.Text(), "${") {
				return a.bindReferences(path, v)
			}
			if k := a.keyAt(path, v, wanted, path.String()); k != nil {
				return a.referTo(k, wanted)
			}
			return nil
		case strings.Contains(v.Text(), "${"):
			return a.bindReferences(path, v)
		}
		return v
	})
}

// bindReferences binds each variable in a text. A setting that lacks one is left
// out, but an element of a list stays as plain text: the others count on its place.
func (a *newAgent) bindReferences(path jsondoc.Path, v *jsondoc.Value) *jsondoc.Value {
	isComplete := true
	text := configuration.Substitute(v.Text(), func(name string) string {
		wanted := name
		if !configuration.CanBind(name) {
			wanted = configuration.EnvNameFor(jsondoc.Path{name}, nil)
		}
		if k := a.variableKey(name, wanted, path.String()); k != nil {
			return "${" + a.bind(k, wanted) + "}"
		}
		isComplete = false
		return "$${" + name + "}"
	})
	if !isComplete && a.at(path[:len(path)-1]...).Kind() != jsondoc.Array {
		return nil
	}
	return jsondoc.NewString(text)
}

// takeCopies finds the keys that are also written where no key is expected, such
// as in a URL or among a command's arguments.
func (a *newAgent) takeCopies() {
	keys := a.keys.distinctive()
	a.settings = a.settings.Rewrite(func(_ jsondoc.Path, v *jsondoc.Value) *jsondoc.Value {
		text := v.Text()
		for _, k := range keys {
			if strings.Contains(text, k.value) {
				text = strings.ReplaceAll(text, k.value, a.referTo(k, k.stem).Text())
			}
		}
		if text != v.Text() {
			return jsondoc.NewString(text)
		}
		return v
	})
}

func (a *newAgent) uses(k *key) bool {
	return a.modelKey == k || slices.Contains(slices.Collect(maps.Values(a.bound)), k)
}
