package local

import (
	"strings"

	"berth/internal/compute"
	"berth/internal/provider"
)

func (d *Driver) modes() []compute.Mode {
	if d.options.NoDedicated {
		return []compute.Mode{compute.Embedded}
	}
	return []compute.Mode{compute.Embedded, compute.Dedicated}
}

// CheckPlacement implements [compute.Driver]. Offline echo takes no key, so
// there is none to be missing.
func (d *Driver) CheckPlacement(demand compute.Demand) error {
	if demand.Mode == compute.Dedicated && d.options.NoDedicated {
		return &compute.Refusal{
			Field:   compute.FieldMode,
			Setting: "--dedicated=false",
			Reason:  "This Installation has Dedicated mode switched off",
		}
	}
	if kind := demand.OperatorKey; kind != "" && kind != provider.Echo && d.OperatorKey(kind) == "" {
		return &compute.Refusal{
			Field:   compute.FieldKey,
			Setting: "BERTH_OPERATOR_KEY_" + strings.ToUpper(string(kind)),
			Reason:  "This Installation has no operator-managed " + kind.Label() + " key",
		}
	}
	return nil
}

// OperatorKey implements [compute.Driver].
func (d *Driver) OperatorKey(kind provider.Kind) string { return d.options.OperatorKeys[kind] }
