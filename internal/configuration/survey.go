package configuration

import (
	"regexp"
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

// Survey is what a document says about credentials. It holds no values.
type Survey struct {
	// References are the variables that need a Secret, each at its first use.
	References []Reference
	// Literals are the places where a credential is written out.
	Literals []jsondoc.Path

	problems []error
}

// Reference is a use of an environment variable.
type Reference struct {
	Name string
	Path jsondoc.Path
}

// Err reports what no choice of Secrets can mend.
func (s Survey) Err() error { return fault.Join(s.problems...) }

// Names lists the variables that need a Secret.
func (s Survey) Names() []string {
	names := make([]string, len(s.References))
	for i, reference := range s.References {
		names[i] = reference.Name
	}
	return names
}

// Survey finds the document's references and literal credentials in one pass.
// Each list stops growing well past the number that could be bound.
func (d Document) Survey() Survey {
	var s surveyor
	if primary := d.Primary(); primary.Name != "" {
		s.modelKey = APIKeyPath(primary.Name)
	}
	d.source.Root().Walk(s.visit)
	return s.Survey
}

type surveyor struct {
	Survey
	modelKey jsondoc.Path
}

func (s *surveyor) visit(path jsondoc.Path, v *jsondoc.Value) bool {
	switch {
	case v.Key() == "$include":
		s.refuse(path, "%s names a file, and an Agent has only this Configuration. Paste the file's content in its place")
	case isTooDeep(path, v):
		s.refuse(path, "%s lies too deep. The Configuration must be nested %d levels deep or fewer", MaxDepth)
	case IsSecretRef(v):
		s.visitSecretRef(path, v)
	case v.Kind() == jsondoc.String:
		s.visitString(path, v.Text())
	default:
		return true
	}
	return false
}

// IsSecretRef recognizes OpenClaw's {source, provider, id}, in which provider
// may be left out.
func IsSecretRef(v *jsondoc.Value) bool {
	switch v.At("source").Text() {
	case "env", "file", "exec", "store":
		size := len(v.Children())
		return v.At("id") != nil && (size == 2 || size == 3 && v.At("provider") != nil)
	}
	return false
}

func (s *surveyor) visitSecretRef(path jsondoc.Path, ref *jsondoc.Value) {
	switch name, from := ref.At("id").Text(), ref.At("provider"); {
	case ref.At("source").Text() != "env":
		s.refuse(path, `%s reads a secret from a file, a command or a store, which an Agent does not have. Write "${NAME}" and bind a Secret to NAME`)
	case from != nil && from.Text() != "default":
		s.refuse(path, `The reference at %s must have the provider "default"`)
	case !isSecretID(name):
		s.refuse(path, "The id of the reference at %s must be a variable's name in capitals, such as SERVICE_TOKEN")
	default:
		s.refer(path, name)
	}
}

func (s *surveyor) visitString(path jsondoc.Path, text string) {
	names := substitutedNames(text)
	if len(names) == 0 && IsCredentialSlot(path) {
		// In these places OpenClaw also reads a bare $NAME as a reference.
		text = strings.TrimSpace(text)
		if name, ok := strings.CutPrefix(text, "$"); ok && isSecretID(name) {
			names = []string{name}
		} else if text != "" && len(s.Literals) < maxReported {
			s.Literals = append(s.Literals, slices.Clone(path))
		}
	}
	for _, name := range names {
		s.refer(path, name)
	}
}

func (s *surveyor) refer(path jsondoc.Path, name string) {
	switch {
	case name == ModelKeyName && slices.Equal(path, s.modelKey):
		// The deploy supplies it.
	case name == ModelKeyName:
		s.refuse(path, "%s refers to %s, which is only for the apiKey of the primary model's provider. Use another name, or remove it", name)
	case !isEnvName(name):
		s.refuse(path, "%s refers to a variable whose name is too long. Use %d characters or fewer", maxEnvName)
	case IsReserved(name):
		s.refuse(path, "%s refers to %s, which is reserved for the Agent's process. Use another name, or remove it", name)
	case len(s.References) < maxReported && !slices.ContainsFunc(s.References, func(r Reference) bool { return r.Name == name }):
		s.References = append(s.References, Reference{name, slices.Clone(path)})
	}
}

// refuse records a problem whose message takes the path, then args.
func (s *surveyor) refuse(path jsondoc.Path, message string, args ...any) {
	if len(s.problems) < maxReported {
		s.problems = append(s.problems, refuseAt(path, message, slices.Concat([]any{path}, args)...))
	}
}

var (
	secretID     = regexp.MustCompile(`^[A-Z][A-Z0-9_]{0,127}$`)
	substitution = regexp.MustCompile(`(\$?)\$\{([A-Z_][A-Z0-9_]*)\}`)
)

func isSecretID(name string) bool { return secretID.MatchString(name) }

// substitutedNames lists the variables that OpenClaw would expand in text:
// ${NAME} in capitals, unless it is escaped as $${NAME}.
func substitutedNames(text string) []string {
	if !strings.Contains(text, "${") {
		return nil
	}
	var names []string
	for _, match := range substitution.FindAllStringSubmatch(text, -1) {
		if escape, name := match[1], match[2]; escape == "" {
			names = append(names, name)
		}
	}
	return names
}
