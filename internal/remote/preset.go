package remote

import (
	"context"
	"encoding/json"
	"fmt"

	"berth/internal/client"
	"berth/internal/jsondoc"
	"berth/internal/preset"
	"berth/internal/terminal"
)

type presetCommands struct {
	Flags
	List   presetList   `cmd:"" aliases:"ls" help:"List Presets."`
	Get    presetGet    `cmd:"" help:"Print a Preset's template."`
	Create presetCreate `cmd:"" help:"Store a template, or an Agent's settings, as a Preset."`
	Set    presetSet    `cmd:"" help:"Replace a Preset's template."`
	Delete presetDelete `cmd:"" help:"Delete a Preset."`
}

var presets = collection[preset.Preset]{
	Kind:    client.Kind[preset.Preset]{Label: "Preset", Prefix: "pre", Identify: func(p preset.Preset) (string, string) { return p.ID, p.Name }},
	path:    "/presets",
	columns: []string{"NAME", "ID", "DESCRIPTION"},
	row:     func(p preset.Preset) []string { return []string{p.Name, p.ID, p.Description} },
}

// PresetArg is the first argument of a command on one Preset.
type PresetArg struct {
	Preset string `arg:"" predictor:"preset" help:"Name or ID of the Preset."`
}

type presetList struct{ SearchFlag }

func (c presetList) Run(ctx context.Context, s *Session) error { return presets.list(ctx, s, c.Search) }

type presetGet struct{ PresetArg }

func (c presetGet) Run(ctx context.Context, s *Session) error {
	found, _, err := presets.find(ctx, s, c.Preset)
	if err != nil {
		return err
	}
	text, err := found.Template.Indented()
	if err != nil {
		return err
	}
	return s.Show(found, func() { s.Print(terminal.EscapeJSON(text)) })
}

type presetCreate struct {
	Name        string `arg:"" help:"Name of the Preset."`
	File        string `short:"f" xor:"from" required:"" placeholder:"FILE" predictor:"file" help:"The template, in JSON or JSON5, or - for standard input."`
	FromAgent   string `xor:"from,description" required:"" placeholder:"NAME" predictor:"agent" help:"The Agent whose settings it keeps."`
	Description string `xor:"description" placeholder:"TEXT" help:"What it is for."`
}

func (c presetCreate) Run(ctx context.Context, s *Session) error {
	if c.FromAgent == "" {
		template, err := s.readTemplate(ctx, c.File)
		if err != nil {
			return err
		}
		return presets.create(ctx, s, preset.Input{Name: c.Name, Description: c.Description, Template: template})
	}
	a, _, err := agents.find(ctx, s, c.FromAgent)
	if err != nil {
		return err
	}
	ofAgent := presets
	ofAgent.path = "/agents/" + a.ID + "/preset"
	return ofAgent.create(ctx, s, map[string]string{"name": c.Name})
}

type presetSet struct {
	PresetArg
	File string `short:"f" required:"" placeholder:"FILE" predictor:"file" help:"The template, in JSON or JSON5, or - for standard input."`
}

func (c presetSet) Run(ctx context.Context, s *Session) error {
	return presets.update(ctx, s, c.Preset, func(now preset.Preset) (any, error) {
		template, err := s.readTemplate(ctx, c.File)
		return preset.Patch{ExpectedGeneration: now.Generation, Template: &template}, err
	})
}

func (s *Session) readTemplate(ctx context.Context, path string) (json.RawMessage, error) {
	text, err := s.readFile(ctx, path, jsondoc.MaxSize)
	if err != nil {
		return nil, err
	}
	doc, err := jsondoc.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fileLabel(path), err)
	}
	return doc.JSON(), nil
}

type presetDelete struct {
	PresetArg
	ConsentFlag
}

func (c presetDelete) Run(ctx context.Context, s *Session) error {
	return presets.remove(ctx, s, c.Preset, c.ConsentFlag)
}
