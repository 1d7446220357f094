package openclaw

import "berth/internal/plugin"

// Plugins implements [harness.Harness].
func (h *Harness) Plugins() ([]plugin.Entry, error) { return nil, nil }
