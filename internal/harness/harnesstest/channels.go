package harnesstest

import (
	"context"
	"encoding/json"
)

// InstallChannels implements [harness.Harness]. The stand-in needs nothing for a channel.
func (h *Harness) InstallChannels(context.Context, json.RawMessage, func(string)) error { return nil }
