package draft

import (
	"strings"

	"berth/internal/naming"
)

// SetName is typing in Agent name. The name is checked on submit.
type SetName struct{ Text string }

func (a SetName) apply(d Draft) (Draft, error) {
	d.Name = a.Text
	return d, nil
}

func (d Draft) agentName() string { return strings.TrimSpace(d.Name) }

func (d Draft) checkName() error { return at(FieldName, naming.Check("Agent name", d.agentName())) }
