package draft

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/repository"
	"berth/internal/workspace"
)

// Field names one input of the form. It is fit to be an HTML name and id.
type Field string

// The inputs that are always the same. See also [FileField] and [BindingField].
const (
	FieldName        Field = "name"
	FieldProvider    Field = "provider"
	FieldHarness     Field = "harness"
	FieldBaseURL     Field = "base-url"
	FieldMethod      Field = "auth-method"
	FieldKeySource   Field = "key-source"
	FieldKey         Field = "api-key"
	FieldSecret      Field = "secret"
	FieldSource      Field = "credential-source"
	FieldAccount     Field = "issued-account"
	FieldKeepKey     Field = "keep-key"
	FieldModel       Field = "model"
	FieldManualModel Field = "manual-model"
	FieldBrowserChat Field = "browser-chat"
	FieldMode        Field = "execution-mode"
	FieldPlugins     Field = "plugins"
	FieldFallbacks   Field = "fallbacks"
	FieldJSON        Field = "configuration"
	FieldDeployNow   Field = "deploy-now"
)

const bindingPrefix = "binding-"

// FileField is the input for a workspace file, such as file-soul for SOUL.md.
func FileField(name string) Field {
	return Field("file-" + strings.ToLower(strings.TrimSuffix(name, ".md")))
}

// BindingField is the input that chooses the Secret for a variable.
func BindingField(name string) Field { return Field(bindingPrefix + name) }

var fileNames = func() map[Field]string {
	names := map[Field]string{}
	for _, name := range workspace.Names() {
		names[FileField(name)] = name
	}
	return names
}()

// FileFields lists the inputs for the workspace files.
func FileFields() []Field { return slices.Sorted(maps.Keys(fileNames)) }

// File returns the workspace file that the field holds, if it holds one.
func (f Field) File() (name string, ok bool) {
	name, ok = fileNames[f]
	return name, ok
}

// Binding returns the variable that the field binds, if it binds one.
func (f Field) Binding() (name string, ok bool) { return strings.CutPrefix(string(f), bindingPrefix) }

// Value is what the field's input holds. It is always empty for [FieldKey].
func (d Draft) Value(f Field) string {
	if name, ok := f.File(); ok {
		return d.Files[name]
	}
	if name, ok := f.Binding(); ok {
		return d.Bindings[name]
	}
	if box := d.checkbox(f); box != nil && *box {
		return Ticked
	}
	if name, ok := f.Variable(); ok {
		return d.Variables[name]
	}
	if box := d.Dialog.searchBox(f); box != nil {
		return *box
	}
	if action, ok := f.managerAction(); ok {
		return string(d.ManagerRules().For(action))
	}
	if control, ok := f.control(); ok {
		selections, _ := d.Selections()
		return control.Value(selections)
	}
	switch f {
	case FieldPlugins:
		return d.Plugins
	case FieldPresetSecret:
		return d.PresetSecretID
	case FieldName:
		return d.Name
	case FieldProvider:
		return string(d.Provider)
	case FieldHarness:
		return string(d.Harness)
	case FieldMode:
		return string(d.Harness.Mode())
	case FieldBaseURL:
		return d.BaseURL
	case FieldMethod:
		return string(d.Method)
	case FieldKeySource:
		return string(d.KeySource)
	case FieldSecret:
		return d.SecretID
	case FieldSource:
		return d.SourceID
	case FieldAccount:
		return d.AccountID
	case FieldModel:
		return d.listChoice()
	case FieldManualModel:
		return d.ModelText
	case FieldFallbacks:
		return d.Fallbacks
	case FieldJSON:
		return d.JSON
	default:
		return cmp.Or(d.repositoryValue(f), d.Drawer.Inputs[f])
	}
}

// FieldAt returns the field for the path of a fault from the API's operations,
// or "" if the form has none. For the credential it returns [FieldSecret];
// [Draft.Place] knows which of its inputs is showing.
func FieldAt(pointer string) Field {
	steps := append(strings.Split(strings.TrimPrefix(pointer, "/configuration"), "/"), "", "")
	switch section, key := steps[1], steps[2]; {
	case section == "name" && !strings.HasPrefix(pointer, "/configuration"):
		return FieldName
	case section == "secretBindings" && key != "":
		return BindingField(key)
	case section == "values", section == "secretBindings", pointer == "/configuration":
		return FieldJSON
	case section == "harnessAuth" && key == "method":
		return FieldMethod
	case section == "harnessAuth":
		return FieldSecret
	case section == "plugins" && !strings.HasPrefix(pointer, "/configuration"):
		return FieldPlugins
	case section == "executionMode":
		return FieldMode
	case section == "nativeAdmin":
		return FieldBrowserChat
	case section == "initialWorkspaceFiles" && slices.Contains(workspace.Names(), key):
		return FileField(key)
	}
	return ""
}

// Place moves the problems of a fault from the API's operations to the inputs
// that the form is showing. Problems that are at a field already stay there.
func (d Draft) Place(err error) error {
	return fault.Move(err, func(path string) string {
		if !strings.HasPrefix(path, "/") {
			return path
		}
		if strings.HasPrefix(path, repository.AccessPath) {
			return string(d.repositoryFieldAt(path))
		}
		if f := FieldAt(path); f != FieldSecret {
			return string(f)
		}
		return string(d.credentialField())
	})
}

func refuse(f Field, format string, args ...any) error {
	return fault.Invalid(string(f), format, args...)
}

// at puts all of err's problems at one field.
func at(f Field, err error) error {
	return fault.Move(err, func(string) string { return string(f) })
}
