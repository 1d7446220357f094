package importing

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"berth/internal/agent"
	"berth/internal/configuration"
	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/legacy"
	"berth/internal/provider"
)

// runtimeID is what an Agent is called inside its own OpenClaw.
const runtimeID = "main"

var (
	defaultsPath = jsondoc.Path{"agents", "defaults"}
	entriesPath  = jsondoc.Path{"agents", "entries"}
	modelPath    = defaultsPath.To("model")
)

// newAgent is an agent of the home on its way to being an Agent.
type newAgent struct {
	*plan
	legacy.Resident
	name, freeName, savedID string

	settings *jsondoc.Value
	// model is zero if it has none that Berth can run.
	model    provider.Target
	modelKey *key
	// bound has the key behind each variable of its process.
	bound map[string]*key
}

func (a *newAgent) convert(ctx context.Context) error {
	a.settings, a.bound = a.home.Settings, map[string]*key{}
	a.standAlone()
	a.dropOwned()
	a.keepOwnChannels()
	a.fillInVariables()
	if err := a.settleModel(ctx); err != nil {
		return err
	}
	a.takeProviderKeys()
	a.takeKeys()
	a.takeVariables()
	a.takeCopies()
	if err := a.dropRefused(ctx); err != nil {
		return err
	}
	a.finish()
	return nil
}

// standAlone removes the other agents, and moves this one's model to where Berth reads it.
func (a *newAgent) standAlone() {
	entry := cmp.Or(a.Entry, jsondoc.NewObject())
	if own := entry.At("model"); own.Text() != "" || own.At("primary") != nil {
		a.set(modelPath, own)
	} else if fallbacks := own.At("fallbacks"); fallbacks != nil {
		a.set(modelPath, modelObject(a.at(modelPath...)).With(jsondoc.Path{"fallbacks"}, fallbacks))
	}
	a.set(defaultsPath.To("models"), jsondoc.Merge(a.at(defaultsPath.To("models")...), entry.At("models")))
	for _, taken := range []string{"name", "default", "model", "models", "workspace", "agentDir"} {
		entry = entry.With(jsondoc.Path{taken}, nil)
	}
	a.set(entriesPath, jsondoc.NewObject(entry.Named(a.ID)))
	for _, taken := range []jsondoc.Path{{"agents", "list"}, {"agents", "ownership"}, defaultsPath.To("workspace")} {
		a.set(taken, nil)
	}
}

func modelObject(model *jsondoc.Value) *jsondoc.Value {
	if model.Kind() == jsondoc.String {
		return jsondoc.NewObject(model.Named("primary"))
	}
	return model
}

// dropRefused leaves out what the schema or Berth's own rules refuse. Dropping
// one setting can bring another refusal to light, so it takes several rounds.
func (a *newAgent) dropRefused(ctx context.Context) error {
	const rounds, valuesPointer = 30, "/values"
	unknown := 0
	for round := 0; ; round++ {
		err := a.Configurations.Admit(ctx, a.configuration())
		if !fault.Is(err, fault.InvalidRequest) || ctx.Err() != nil {
			if err == nil && unknown > 0 && unknown == len(a.home.Settings.Children()) {
				return fault.Invalid(SourcePath, "These are not OpenClaw's settings: it accepts none of their keys. Choose openclaw.json, which is usually in ~/.openclaw")
			}
			return cmp.Or(ctx.Err(), err)
		}
		reasons := map[string]string{}
		for _, problem := range fault.From(err).Problems() {
			if pointer, isValue := strings.CutPrefix(problem.Path, valuesPointer); isValue {
				reasons[a.nearest(pointer).Pointer()] = problem.Message
			}
		}
		if delete(reasons, ""); len(reasons) == 0 || round == rounds {
			return fault.Move(err, func(string) string { return SourcePath })
		}
		a.drop(func(path jsondoc.Path, _ *jsondoc.Value) string {
			reason := reasons[path.Pointer()]
			if reason != "" && len(path) == 1 {
				unknown++
			}
			return reason
		})
	}
}

var pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")

// nearest is as much of a JSON pointer as the settings have.
func (a *newAgent) nearest(pointer string) (path jsondoc.Path) {
	for _, step := range strings.Split(pointer, "/")[1:] {
		next := path.To(pointerUnescaper.Replace(step))
		if a.at(next...) == nil {
			break
		}
		path = next
	}
	return path
}

// finish gives the agent its ID in the runtime, and clears away sections that are now empty.
func (a *newAgent) finish() {
	entry := a.at(entriesPath.To(a.ID)...)
	a.set(entriesPath, nil)
	if len(entry.Children()) > 0 {
		a.set(entriesPath.To(runtimeID), entry)
	}
	a.settings = a.settings.Rewrite(func(path jsondoc.Path, v *jsondoc.Value) *jsondoc.Value {
		if v.Key() == "agentId" && !slices.Contains(path, "acp") && v.Text() != "" && legacy.AgentID(v.Text()) == a.ID {
			return jsondoc.NewString(runtimeID)
		}
		return v
	})
	const sectionDepth = 3
	for range sectionDepth {
		a.settings = a.settings.Rewrite(func(path jsondoc.Path, v *jsondoc.Value) *jsondoc.Value {
			isSection := len(path) == 1 || len(path) <= sectionDepth && slices.Contains([]string{"agents", "env", "models", "plugins"}, path[0])
			if isSection && v.Kind() == jsondoc.Object && len(v.Children()) == 0 {
				return nil
			}
			return v
		})
	}
	// What was dropped may have been the model's address.
	if a.model, _ = configuration.Model(a.settings.JSON()); a.model.Model == "" {
		a.modelKey = nil
	}
}

func (a *newAgent) at(path ...string) *jsondoc.Value { return a.settings.At(path...) }

func (a *newAgent) set(path jsondoc.Path, v *jsondoc.Value) { a.settings = a.settings.With(path, v) }

func (a *newAgent) note(what, reason string) { a.plan.note(a.ID, what, reason) }

// drop leaves out each setting for which why has a reason.
func (a *newAgent) drop(why func(jsondoc.Path, *jsondoc.Value) string) {
	a.settings = a.settings.Rewrite(func(path jsondoc.Path, v *jsondoc.Value) *jsondoc.Value {
		if reason := why(path, v); reason != "" {
			a.note(path.String(), reason)
			return nil
		}
		return v
	})
}

func (a *newAgent) configuration() configuration.Input {
	ids := map[string]string{}
	for name, k := range a.bound {
		// A check needs some ID, and leaves it to the writes whether that exists.
		ids[name] = cmp.Or(k.ID, "new")
	}
	return configuration.Input{Kind: configuration.KindAgent, Values: a.settings.JSON(), SecretBindings: configuration.BindSecrets(a.namespaceID, ids)}
}

func (a *newAgent) options() agent.Options {
	options := agent.Options{Plugins: a.plugins(), HarnessFixed: true}
	if a.modelKey != nil {
		options.HarnessAuth = agent.Through("")
	}
	return options
}

// blame places a refusal of the Agent at its name, or else at the source.
func (a *newAgent) blame(err error) error {
	return fault.Move(err, func(path string) string {
		if path == "/name" {
			return NamePath(a.ID)
		}
		return SourcePath
	})
}
