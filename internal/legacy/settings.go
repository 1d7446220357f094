package legacy

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"berth/internal/fault"
	"berth/internal/jsondoc"
)

const (
	includeKey = "$include"
	// maxIncludeDepth is OpenClaw's own limit.
	maxIncludeDepth = 10
	// These count a file each time that it is included, which is what stops a
	// few small files from growing without end.
	maxIncludes, maxSettingsValues = 256, 10_000
)

// settings returns the home's settings with their includes in place.
func (r *reader) settings() (*jsondoc.Value, error) {
	text, err := r.text(r.top)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Invalid("", "There is no %s in this home. Choose the folder that holds it, which is usually ~/.openclaw", r.top)
	} else if err != nil {
		return nil, cannotRead(r.top, err)
	}
	root, err := (&expansion{reader: r}).file(nil, r.top, text, 0)
	if err == nil && root.Kind() != jsondoc.Object {
		return nil, fault.Invalid("", "%s must hold an object, which starts with { and ends with }", r.top)
	}
	return root, err
}

// expansion counts what the includes have added up to.
type expansion struct {
	*reader
	includes, values, size int
}

// settingsText is one file of settings, with the chain of includes that ends in it.
type settingsText struct {
	*jsondoc.Doc
	chain []string
}

func (t settingsText) name() string { return t.chain[len(t.chain)-1] }

func (t settingsText) refuse(v *jsondoc.Value, format string, args ...any) error {
	return fault.Invalid("", "%s, line %d: %s", t.name(), t.Line(v), fmt.Sprintf(format, args...))
}

func (e *expansion) file(chain []string, name, text string, depth int) (*jsondoc.Value, error) {
	doc, err := jsondoc.ParseFlawed(text)
	if err != nil {
		return nil, fault.Invalid("", "%s, line%s", name, strings.TrimPrefix(fault.From(err).Message, "Line"))
	}
	e.used[name] = text
	e.size += len(text)
	return e.value(settingsText{doc, append(slices.Clip(chain), name)}, doc.Root(), depth)
}

func (e *expansion) value(in settingsText, v *jsondoc.Value, depth int) (_ *jsondoc.Value, err error) {
	switch e.values++; {
	case e.values > maxSettingsValues:
		return nil, in.refuse(v, "the settings must hold %d values or fewer, with all that they include", maxSettingsValues)
	case depth > jsondoc.MaxDepth:
		return nil, in.refuse(v, "values must be nested %d levels deep or fewer, with all that they include", jsondoc.MaxDepth)
	case !v.IsFinite():
		return nil, in.refuse(v, "this number is not finite. Use a number nearer zero")
	case v.Kind() == jsondoc.Object:
		return e.object(in, v, depth)
	case v.Kind() != jsondoc.Array:
		return v, nil
	}
	elements := make([]*jsondoc.Value, len(v.Children()))
	for i, element := range v.Children() {
		if elements[i], err = e.value(in, element, depth+1); err != nil {
			return nil, err
		}
	}
	return jsondoc.NewArray(elements...), nil
}

func (e *expansion) object(in settingsText, v *jsondoc.Value, depth int) (*jsondoc.Value, error) {
	var (
		members   []*jsondoc.Value
		directive *jsondoc.Value
		places    = map[string]int{}
	)
	for _, member := range v.Children() {
		if member.Key() == includeKey {
			directive = member
			continue
		}
		expanded, err := e.value(in, member, depth+1)
		if err != nil {
			return nil, err
		}
		if i, repeated := places[member.Key()]; repeated {
			e.note(fmt.Sprintf("The first %s in %s", jsondoc.Path{member.Key()}, in.name()),
				fmt.Sprintf("Line %d sets it again, and the last one counts, as in OpenClaw", in.Line(member)))
			members[i] = expanded.Named(member.Key())
		} else {
			places[member.Key()], members = len(members), append(members, expanded.Named(member.Key()))
		}
	}
	if directive == nil {
		return jsondoc.NewObject(members...), nil
	}
	included, err := e.includeAll(in, directive, depth)
	switch {
	case err != nil || len(members) == 0:
		return included, err
	case included.Kind() != jsondoc.Object:
		return nil, in.refuse(directive, "a file that is included beside other keys must hold an object")
	}
	return jsondoc.Merge(included, jsondoc.NewObject(members...)), nil
}

func (e *expansion) includeAll(in settingsText, directive *jsondoc.Value, depth int) (*jsondoc.Value, error) {
	if directive.Kind() != jsondoc.Array {
		return e.include(in, directive, depth)
	}
	merged := jsondoc.NewObject()
	for _, each := range directive.Children() {
		included, err := e.include(in, each, depth)
		if err != nil {
			return nil, err
		}
		merged = jsondoc.Merge(merged, included)
	}
	return merged, nil
}

func (e *expansion) include(in settingsText, written *jsondoc.Value, depth int) (*jsondoc.Value, error) {
	name, inside := e.locate(written.Text(), path.Dir(in.name()))
	switch e.includes++; {
	case written.Text() == "":
		return nil, in.refuse(written, "%s must be the path of a file, or an array of paths", includeKey)
	case !inside || !isPlainPath(name):
		return nil, in.refuse(written, "%s names a file outside the home. Copy that file into the home, and include the copy", includeKey)
	case slices.Contains(in.chain, name):
		return nil, in.refuse(written, "the includes go in a circle: %s → %s. Remove one", strings.Join(in.chain, " → "), name)
	case name == settingsFile:
		return nil, in.refuse(written, "%s is a home's own settings, and cannot be included. Import that file, or rename it", name)
	case len(in.chain) > maxIncludeDepth:
		return nil, in.refuse(written, "includes must be nested %d files deep or fewer", maxIncludeDepth)
	case e.includes > maxIncludes:
		return nil, in.refuse(written, "the settings must include files %d times or fewer", maxIncludes)
	}
	text, err := e.text(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, in.refuse(written, "it includes %s, which is not there. Import the whole home, or put that file's content in this place", name)
	case err != nil:
		return nil, in.refuse(written, "it includes %s, which Berth cannot read. %s", name, whyUnread(err))
	case e.size+len(text) > maxFileSize:
		return nil, in.refuse(written, "the settings must be %d MiB or smaller, with all that they include", maxFileSize>>20)
	}
	return e.file(in.chain, name, text, depth)
}
