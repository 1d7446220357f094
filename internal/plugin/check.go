package plugin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/naming"
	"berth/internal/validate"
)

// MaxTools is the most tools that one plugin may have.
const MaxTools = 500

const (
	maxPlugins   = 200
	maxApprovers = 100
	// maxProblems keeps the report on a generated document readable.
	maxProblems = 20
)

// root is where an Agent has its selections.
var root = jsondoc.Path{"plugins"}

// IsID reports whether id can name a plugin or a tool.
func IsID(id string) bool { return naming.Check("ID", id) == nil }

// Check refuses, at paths beneath /plugins, whatever a runtime with these
// policies would not enforce. It does not know which plugins and tools exist.
func Check(selections Selections, policies Policies) error {
	if len(selections) > maxPlugins {
		return fault.Invalid(root.Pointer(), "An Agent can have at most %d plugins. Remove some", maxPlugins)
	}
	var found problems
	for _, id := range slices.Sorted(maps.Keys(selections)) {
		controls, offered := policies[OriginOf(id)]
		switch at := root.To(id); {
		case !IsID(id):
			found.badID(root, "plugin")
		case !offered:
			found.add(at, "This Agent's runtime cannot use %s plugins. Remove %s, or choose another Harness", OriginOf(id).Label(), at)
		default:
			found.checkSelection(at, selections[id], controls)
		}
	}
	return fault.Join(found...)
}

// problems collects the first few. Each message names its path, since the
// selections are one field of a form.
type problems []error

func (p *problems) add(at jsondoc.Path, format string, args ...any) {
	if len(*p) < maxProblems {
		*p = append(*p, fault.Invalid(at.Pointer(), format, args...))
	}
}

func (p *problems) badID(in jsondoc.Path, kind string) {
	p.add(in, "Each %s ID in %s must be one line of 1 to %d characters, with no space at either end", kind, in, naming.MaxLength)
}

func (p *problems) notOffered(at jsondoc.Path) {
	p.add(at, "This Agent's runtime cannot enforce %s. Remove it", at)
}

func (p *problems) checkSelection(at jsondoc.Path, s Selection, controls Controls) {
	p.checkPolicy(at.To("toolDefaults"), s.ToolDefaults, controls.Defaults)
	p.checkTools(at.To("tools"), s.Tools, controls.Tools)
	p.checkApprovers(at.To("approvers"), s.Approvers, controls.Approvers)
}

func (p *problems) checkTools(at jsondoc.Path, tools map[string]Policy, controls PolicyControls) {
	if len(tools) > MaxTools {
		p.add(at, "%s can have at most %d tools. Set what they share in toolDefaults", at, MaxTools)
		return
	}
	for _, id := range slices.Sorted(maps.Keys(tools)) {
		if IsID(id) {
			p.checkPolicy(at.To(id), tools[id], controls)
		} else {
			p.badID(at, "tool")
		}
	}
}

func (p *problems) checkPolicy(at jsondoc.Path, policy Policy, controls PolicyControls) {
	if policy.Enabled != nil && !controls.Enabled {
		p.notOffered(at.To("enabled"))
	}
	checkChoice(p, at.To("approval"), policy.Approval, controls.Approvals)
	checkChoice(p, at.To("reviewer"), policy.Reviewer, controls.Reviewers)
}

func checkChoice[Choice ~string](p *problems, at jsondoc.Path, chosen Choice, offered []Choice) {
	switch {
	case chosen == "" || slices.Contains(offered, chosen):
	case len(offered) == 0:
		p.notOffered(at)
	default:
		p.add(at, "With this Agent's runtime, %s must be %s", at, either(offered))
	}
}

func (p *problems) checkApprovers(at jsondoc.Path, emails []string, offered bool) {
	type approver struct {
		Email string `validate:"email,max=254"`
	}
	switch {
	case len(emails) > 0 && !offered:
		p.notOffered(at)
	case len(emails) > maxApprovers:
		p.add(at, "%s can name at most %d people", at, maxApprovers)
	default:
		for i, email := range emails {
			if validate.Struct(approver{email}) != nil {
				p.add(at.Index(i), "%s must be an email, such as name@example.com", at.Index(i))
			}
		}
	}
}

// either words a choice: “a” or “b”.
func either[Word ~string](words []Word) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = fmt.Sprintf("“%s”", word)
	}
	return strings.Join(quoted, " or ")
}
