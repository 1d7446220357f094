package remote

import (
	"context"

	"berth/internal/attention"
	"berth/internal/client"
)

type attentionCommand struct{ Flags }

func (attentionCommand) Run(ctx context.Context, s *Session) error {
	entries, err := client.List[attention.Entry](ctx, s.API, s.Path("/attention"), nil)
	if err != nil {
		return err
	}
	return s.Show(entries, func() {
		if len(entries) == 0 {
			s.Notef("Nothing needs attention")
		}
		for i, e := range entries {
			if i > 0 {
				s.Linef("")
			}
			s.Fields(e.Kind.Label(), e.Title, "Detail", e.Detail, "Page", e.URL)
		}
	})
}
