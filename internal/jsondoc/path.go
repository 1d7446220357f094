package jsondoc

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"berth/internal/fault"
)

// Path leads to a value through object keys and decimal array indexes.
type Path []string

// To returns a longer path that shares no memory with p.
func (p Path) To(steps ...string) Path { return slices.Concat(p, steps) }

// Index returns the path of an element of the array at p.
func (p Path) Index(i int) Path { return p.To(strconv.Itoa(i)) }

// Pointer is the path as a JSON pointer.
func (p Path) Pointer() string { return fault.Pointer(p...) }

var (
	indexStep = regexp.MustCompile(`^[0-9]{1,20}$`)
	plainStep = regexp.MustCompile(`^[A-Za-z_$][\w$-]{0,79}$`)
)

// String is the path for people, such as servers["a.b"].args[0]. Very long
// keys are cut short.
func (p Path) String() string {
	if len(p) == 0 {
		return "the top level"
	}
	var shown strings.Builder
	for _, step := range p {
		switch {
		case indexStep.MatchString(step):
			shown.WriteString("[" + step + "]")
		case plainStep.MatchString(step):
			shown.WriteString("." + step)
		default:
			fmt.Fprintf(&shown, "[%.80q]", step)
		}
	}
	return strings.TrimPrefix(shown.String(), ".")
}
