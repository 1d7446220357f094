package policy

import (
	"maps"
	"slices"
	"strings"
	"time"

	"berth/internal/fault"
	"berth/internal/naming"
)

// RulesPath is the field of an Agent that holds its [Rules].
const RulesPath = "/managerPermissions"

const (
	// ApprovalLimit is how long a call waits for a person.
	ApprovalLimit = 4 * time.Minute
	// AnswerLimit is how long a call takes at most, its approval included. Node,
	// and so OpenClaw, gives up on a reply after five minutes.
	AnswerLimit = ApprovalLimit + 45*time.Second
	// CallLimit is how long a runtime is told to wait, so that it always hears the outcome.
	CallLimit = AnswerLimit + time.Minute
)

// Verdict is what happens to a call.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Ask   Verdict = "ask"
	Deny  Verdict = "deny"
)

// Verdicts lists every Verdict, from the most lenient.
func Verdicts() []Verdict { return []Verdict{Allow, Ask, Deny} }

// Label is the verdict for people.
func (v Verdict) Label() string {
	return map[Verdict]string{Allow: "Allow", Ask: "Ask first", Deny: "Deny"}[v]
}

// Any is a broad rule's name, as [Tool] is.
const Any = "*"

// Rules holds verdicts by the name of an action, or by [Tool] or [Any] for all of them.
type Rules map[string]Verdict

// Default lets an Agent look, and ask for the rest.
func Default() Rules { return Rules{Tool: Allow} }

// For decides an action. A deny always wins, and only its own rule can allow an
// action that has a side effect.
func (r Rules) For(action Action) Verdict {
	named, broad := r[string(action.Name)], []Verdict{r[Tool], r[Any]}
	switch {
	case named == Deny, slices.Contains(broad, Deny):
		return Deny
	case named == Allow:
		return Allow
	case named == "" && action.ReadOnly && slices.Contains(broad, Allow) && !slices.Contains(broad, Ask):
		return Allow
	}
	return Ask
}

// DeniesAll reports whether the tool would be of no use.
func (r Rules) DeniesAll() bool {
	return !slices.ContainsFunc(actions, func(a Action) bool { return r.For(a) != Deny })
}

// With returns rules that give action the verdict, and decide every other as before.
func (r Rules) With(action Action, verdict Verdict) Rules {
	if r.For(action) == verdict {
		return r
	}
	spelled := Rules{}
	for _, a := range actions {
		spelled[string(a.Name)] = r.For(a)
	}
	spelled[string(action.Name)] = verdict
	return spelled
}

// Check refuses a rule that would silently mean nothing.
func (r Rules) Check() error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(r)) {
		path := RulesPath + fault.Pointer(name)
		if _, known := Find(Name(name)); !known && name != Tool && name != Any {
			problems = append(problems, fault.Invalid(path, "%s has no action “%s”. Use one of %s, or “%[1]s” for all",
				Tool, naming.Shorten(name, naming.MaxLength), strings.Join(Names(), ", ")))
		} else if !slices.Contains(Verdicts(), r[name]) {
			problems = append(problems, fault.Invalid(path, "The permission for “%s” must be %s, %s or %s", name, Allow, Ask, Deny))
		}
	}
	return fault.Join(problems...)
}
