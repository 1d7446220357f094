// Package syntax reads documents from YAML or JSON5 as people save them, and
// writes them as YAML or JSON. Either way a document is strict JSON in between,
// with its key order and digits: no number is ever held as a float.
//
// Every error is a fault. It gives a line, but never a value, since people
// paste credentials into these files.
package syntax

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"berth/internal/fault"
	"berth/internal/jsondoc"
	"berth/internal/plaintext"
)

// MaxSize is the most bytes that a file may have.
const MaxSize = jsondoc.MaxSize

// Document is one of a file's documents.
type Document struct {
	JSON json.RawMessage

	file string
	// line is that of the value at a path, or of the nearest one above it that exists.
	line func(jsondoc.Path) int
}

// Where is the file and the line of the value at a JSON pointer.
func (d Document) Where(pointer string) string { return at(d.file, d.line(PathOf(pointer))) }

func at(file string, line int) string { return file + ":" + strconv.Itoa(line) }

var pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")

// PathOf reverses [jsondoc.Path.Pointer].
func PathOf(pointer string) (steps jsondoc.Path) {
	for _, step := range strings.Split(pointer, "/")[1:] {
		steps = append(steps, pointerUnescaper.Replace(step))
	}
	return steps
}

// Reader reads the files of one request, which share its limits. The zero value is ready.
type Reader struct{ size, values int }

var startsAsJSON = regexp.MustCompile(`^\s*(\{|\[|//|/\*)`)

// Read returns the documents in a file. A list at the top stands for its items.
func (r *Reader) Read(file, text string) ([]Document, error) {
	text = plaintext.Normalize(text)
	if len(text) > MaxSize {
		return nil, fault.New(fault.PayloadTooLarge, "%s: A file must be %d MiB or smaller", file, MaxSize>>20)
	}
	if strings.HasPrefix(text, "```") {
		return nil, fault.Invalid("", "%s: This is a block of Markdown. Remove the lines that start with ```", at(file, 1))
	}
	extension := strings.ToLower(path.Ext(file))
	if !startsAsJSON.MatchString(text) && !strings.HasPrefix(extension, ".json") {
		return r.readYAML(file, text)
	}
	doc, err := jsondoc.ParseFlawed(text)
	switch {
	case err == nil:
		return r.readJSON(file, doc)
	case extension == ".yaml" || extension == ".yml":
		return r.readYAML(file, text)
	}
	return nil, fault.Invalid("", "%s: %s", file, fault.From(err).Message)
}

func (r *Reader) readJSON(file string, doc *jsondoc.Doc) (documents []Document, _ error) {
	lineUnder := func(root *jsondoc.Value) func(jsondoc.Path) int {
		return func(steps jsondoc.Path) int {
			for root.At(steps...) == nil {
				steps = steps[:len(steps)-1]
			}
			return doc.Line(root.At(steps...))
		}
	}
	if err := doc.Flaws(); err != nil {
		flaw := fault.From(err).Problems()[0]
		return nil, fault.Invalid("", "%s: %s", at(file, lineUnder(doc.Root())(PathOf(flaw.Path))), flaw.Message)
	}
	roots := []*jsondoc.Value{doc.Root()}
	if doc.Root().Kind() == jsondoc.Array {
		roots = doc.Root().Children()
	}
	for _, root := range roots {
		text := root.JSON()
		if problem := r.spend(len(text)); problem != "" {
			return nil, fault.New(fault.PayloadTooLarge, "%s: %s", at(file, doc.Line(root)), problem)
		}
		documents = append(documents, Document{JSON: text, file: file, line: lineUnder(root)})
	}
	return documents, nil
}

// spend counts one more value, and says which limit that has passed, if any.
func (r *Reader) spend(size int) (problem string) {
	r.size += size
	r.values++
	switch {
	case r.size > MaxSize:
		return fmt.Sprintf("With their aliases filled in, the files must hold %d MiB or less. Apply fewer at once", MaxSize>>20)
	case r.values > jsondoc.MaxValues:
		return fmt.Sprintf("With their aliases filled in, the files must hold %d values or fewer. Apply fewer at once", jsondoc.MaxValues)
	}
	return ""
}
