package importing

import (
	"maps"
	"slices"
	"strings"

	"berth/internal/configuration"
	"berth/internal/jsondoc"
	"berth/internal/legacy"
)

// inVariablesFile ends the place of a variable from the home's .env.
const inVariablesFile = " in .env"

var varsPath = jsondoc.Path{"env", "vars"}

// variables is the environment that a home gives its OpenClaw.
type variables map[string]variable

type variable struct {
	value, from string
	// inSettings is true of one that is written in the settings, and no key. It stays there.
	inSettings bool
	// referred is true if any setting or profile of the home names it.
	referred bool
}

func variablesOf(home legacy.Contents) variables {
	all := variables{}
	// Older settings have them directly under env.
	for _, parent := range []jsondoc.Path{{"env"}, varsPath} {
		for _, v := range home.Settings.At(parent...).Children() {
			if v.Text() != "" && !strings.Contains(v.Text(), "${") {
				all[v.Key()] = variable{value: v.Text(), from: parent.To(v.Key()).String(), inSettings: !configuration.NamesCredential(v.Key())}
			}
		}
	}
	for name, value := range home.Variables {
		if value != "" {
			all[name] = variable{value: value, from: name + inVariablesFile}
		}
	}

	mark := func(name string) string {
		if v, isSet := all[name]; isSet {
			v.referred = true
			all[name] = v
		}
		return ""
	}
	visit := func(path jsondoc.Path, v *jsondoc.Value) bool {
		if name, isWhole := configuration.WholeReference(path, v); isWhole {
			mark(name)
		}
		configuration.Substitute(v.Text(), mark)
		return true
	}
	home.Settings.Walk(visit)
	for _, a := range home.Agents {
		for _, profile := range a.Profiles {
			profile.Key.Walk(visit)
		}
	}
	return all
}

// fillInVariables writes out the variables that are plain settings, and those
// that Berth must read itself: a model and its address. It takes keys out of env.
func (a *newAgent) fillInVariables() {
	for _, v := range a.at("env").Children() {
		if v.Kind() == jsondoc.String {
			a.set(jsondoc.Path{"env", v.Key()}, nil)
			a.set(varsPath.To(v.Key()), v)
		}
	}
	a.settings = a.settings.Rewrite(func(path jsondoc.Path, v *jsondoc.Value) *jsondoc.Value {
		if len(path) == len(varsPath)+1 && slices.Equal(path[:len(varsPath)], varsPath) {
			if known, isSet := a.variables[v.Key()]; configuration.IsReserved(v.Key()) || isSet && !known.inSettings {
				return nil
			}
		}
		if !strings.Contains(v.Text(), "${") || configuration.IsCredentialSlot(path) {
			return v
		}
		isRead := v.Key() == "baseUrl" && slices.Contains(path, "providers") || len(path) >= len(modelPath) && slices.Equal(path[:len(modelPath)], modelPath)
		return jsondoc.NewString(a.substitute(v.Text(), func(name string) (string, bool) {
			known, isSet := a.variables[name]
			return known.value, isSet && (known.inSettings || isRead && !configuration.NamesCredential(name))
		}))
	})
}

// substitute leaves a reference as it is unless replace has something for it. It
// stops once the import has grown by a Configuration's size, which a long value
// with many uses would pass without end.
func (p *plan) substitute(text string, replace func(name string) (string, bool)) string {
	return configuration.Substitute(text, func(name string) string {
		if replacement, ok := replace(name); ok && p.substituted < configuration.SizeLimit {
			p.substituted += len(replacement)
			return replacement
		}
		return "${" + name + "}"
	})
}

// takeVariables deals with those that no setting refers to. Skills and plugins
// read such keys from the environment, so the Agent gets them there.
func (a *newAgent) takeVariables() {
	providers := a.providers()
	for _, name := range slices.Sorted(maps.Keys(a.variables)) {
		switch v := a.variables[name]; {
		case v.referred && !configuration.IsReserved(name):
		case configuration.IsReserved(name):
			a.note(v.from, "Berth sets this variable itself, or keeps it from an Agent's process")
		case v.inSettings:
		case !configuration.NamesCredential(name) || !configuration.CanBind(name):
			a.note(v.from, "No setting refers to it, and its name is not that of a key. If the Agent needs it, add it to env.vars in its Configuration")
		case slices.ContainsFunc(providers, func(provider string) bool { return keyVariable(provider) == name }):
		default:
			if k := a.keep(name, v.from, v.value); k != nil && k != a.modelKey && a.mayHold(name) && a.bound[name] == nil {
				a.bindAmbient(name, k)
			}
		}
	}
}

func (a *newAgent) bindAmbient(name string, k *key) {
	if len(a.bound) >= configuration.MaxBindings {
		a.note(k.From, "It is a Secret now, but the Agent has as many as can be bound to it")
		return
	}
	a.bound[name] = k
}

// mayHold keeps a channel's token from an Agent that did not get the channel,
// since the variable alone would have it connect.
func (a *newAgent) mayHold(variable string) bool {
	prefix, _, _ := strings.Cut(strings.ToLower(variable), "_")
	isChannel := slices.Contains(runChannels, prefix) || a.home.Settings.At("channels", prefix) != nil || strings.HasSuffix(variable, "_BOT_TOKEN")
	return !isChannel || slices.Contains(a.accounts(), account{prefix, defaultAccount})
}
