package remote

import (
	"context"
	"net/http"
	"strconv"

	"berth/internal/client"
	"berth/internal/fault"
	"berth/internal/webhook"
)

type webhookCommands struct {
	Flags
	Get    webhookGet    `cmd:"" help:"Describe the webhook and its last deliveries. Nothing shows its URL."`
	Set    webhookSet    `cmd:"" help:"Take the webhook's URL from standard input, and print its new signing key."`
	Test   webhookTest   `cmd:"" help:"Send a test event."`
	Delete webhookDelete `cmd:"" help:"Remove the webhook."`
}

type webhookGet struct{}

func (webhookGet) Run(ctx context.Context, s *Session) error {
	w, err := client.Get[webhook.Webhook](ctx, s.API, s.Path("/webhook"))
	if err != nil {
		return err
	}
	return s.Show(w, func() {
		s.Fields("Format", w.Format.Label(), "Saved", ago(w.SavedAt), "Saved by", w.SavedByName)
		if len(w.Deliveries) == 0 {
			return
		}
		rows := [][]string{{"EVENT", "WHEN", "STATE", "ATTEMPTS", "OUTCOME"}}
		for _, d := range w.Deliveries {
			rows = append(rows, []string{d.Event.Data.Title, ago(d.Event.Timestamp), string(d.State), strconv.Itoa(d.Attempts), d.Outcome})
		}
		s.Linef("")
		s.Table(rows)
	})
}

type webhookSet struct {
	Slack bool `help:"Send Slack messages, not signed JSON. A URL at hooks.slack.com needs no flag."`
}

func (c webhookSet) Run(ctx context.Context, s *Session) error {
	address, err := s.secretValue(ctx, "URL")
	if err != nil {
		return err
	}
	in := webhook.Input{URL: address}
	if c.Slack {
		in.Format = webhook.Slack
	}
	saved, err := client.Send[webhook.Saved](ctx, s.API, http.MethodPut, s.Path("/webhook"), in)
	if err != nil {
		return err
	}
	return s.Show(saved, func() {
		s.Notef("Saved the webhook: %s", saved.Format.Label())
		if saved.SigningKey != "" {
			s.Notef("This is its signing key, which Berth cannot show again:")
			s.Linef("%s", saved.SigningKey)
		}
	})
}

type webhookTest struct{}

func (webhookTest) Run(ctx context.Context, s *Session) error {
	d, err := client.Post[webhook.Delivery](ctx, s.API, s.Path("/webhook/test"), nil)
	if err != nil {
		return err
	}
	if d.State != webhook.Delivered {
		return fault.New(fault.DependencyUnavailable, "The test was not delivered. %s", d.Outcome)
	}
	return s.Done(d, "The test was delivered")
}

type webhookDelete struct{ ConsentFlag }

func (c webhookDelete) Run(ctx context.Context, s *Session) error {
	w, err := client.Get[webhook.Webhook](ctx, s.API, s.Path("/webhook"))
	if err != nil {
		return err
	}
	if err := c.confirm(ctx, s, "Remove the webhook of “"+s.Namespace.Name+"”?"); err != nil {
		return err
	}
	if err := s.API.Do(ctx, http.MethodDelete, s.Path("/webhook"), nil); err != nil {
		return err
	}
	return s.Done(w, "Removed the webhook")
}
