package openclaw

import (
	"context"
	"encoding/json"
)

// InstallChannels implements [harness.Harness].
func (h *Harness) InstallChannels(ctx context.Context, values json.RawMessage, progress func(string)) error {
	if !UsesSlack(values) {
		return nil
	}
	return h.InstallSlack(ctx, progress)
}
