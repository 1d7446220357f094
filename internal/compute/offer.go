package compute

import (
	"strings"

	"berth/internal/provider"
)

// Offer is what the operator lets a driver give to Agents. Drivers embed it.
type Offer struct {
	// NoDedicated refuses to place Agents in Dedicated mode.
	NoDedicated bool
	// OperatorKeys are the model keys of Agents whose key is operator-managed.
	OperatorKeys map[provider.Kind]string
}

// Modes lists the modes on offer.
func (o Offer) Modes() []Mode {
	if o.NoDedicated {
		return []Mode{Embedded}
	}
	return []Mode{Embedded, Dedicated}
}

// CheckPlacement implements [Driver]. Offline echo takes no key, so
// there is none to be missing.
func (o Offer) CheckPlacement(demand Demand) error {
	if demand.Mode == Dedicated && o.NoDedicated {
		return &Refusal{
			Field:   FieldMode,
			Setting: "--dedicated=false",
			Reason:  "This Installation has Dedicated mode switched off",
		}
	}
	if kind := demand.OperatorKey; kind != "" && kind != provider.Echo && o.OperatorKey(kind) == "" {
		return &Refusal{
			Field:   FieldKey,
			Setting: "BERTH_OPERATOR_KEY_" + strings.ToUpper(string(kind)),
			Reason:  "This Installation has no operator-managed " + kind.Label() + " key",
		}
	}
	return nil
}

// OperatorKey implements [Driver].
func (o Offer) OperatorKey(kind provider.Kind) string { return o.OperatorKeys[kind] }
