package remote

import (
	"context"
	"fmt"
	"strings"

	"berth/internal/client"
	"berth/internal/fault"
	"berth/internal/importing"
	"berth/internal/legacy"
	"berth/internal/terminal"
)

// Import is "berth import". It reads the home on this machine, and sends the server what that needs.
type Import struct {
	Flags
	Path   string   `arg:"" type:"path" help:"An OpenClaw home such as ~/.openclaw, an openclaw.json, or a .zip or .tar.gz of a home."`
	Name   string   `placeholder:"NAME" help:"Name of the new Agent. Of several, it names the default one, or chooses the one with that ID."`
	Agent  []string `placeholder:"ID[=NAME]" sep:"none" help:"Import only the agent with this ID in OpenClaw, and give it this name. Repeatable."`
	DryRun bool     `help:"Show what would be made and left out, and change nothing."`
	Yes    bool     `short:"y" help:"Do not ask before importing."`
}

// Run previews, asks someone who is at a terminal, and imports. A script is not
// asked, since an import only adds.
func (c Import) Run(ctx context.Context, t *terminal.Terminal) (err error) {
	in := importing.Input{Name: c.Name, Agents: map[string]string{}}
	for _, chosen := range c.Agent {
		id, name, _ := strings.Cut(chosen, "=")
		in.Agents[id] = name
	}
	if in.Source, err = legacy.Collect(ctx, c.Path); err != nil {
		return err
	}
	s, err := c.Open(ctx, t)
	if err != nil {
		return err
	}
	preview, err := client.Post[importing.Report](ctx, s.API, s.Path("/imports/preview"), in)
	if err != nil {
		return err
	}
	asks := t.Interactive() && !c.Yes
	if c.DryRun || asks || !s.wantsJSON {
		if err := s.Show(preview, func() { showImport(t, preview) }); err != nil {
			return err
		}
	}
	if err := importRefusal(preview); err != nil {
		return err
	}
	if c.DryRun {
		t.Notef("Nothing was changed. Run it without --dry-run to import.")
		return nil
	}
	if asks {
		if err := t.Confirm(ctx, "Import into the Namespace “"+s.Namespace.Name+"”?"); err != nil {
			return err
		}
	}
	done, err := client.Post[importing.Report](ctx, s.API, s.Path("/imports"), in)
	if err != nil {
		return err
	}
	return s.Show(done, func() {
		for _, a := range done.Agents {
			t.Linef("Imported “%s” as %s. Start it with: berth agent deploy %[2]s", a.Name, a.ID)
		}
		if done.HasChannels() {
			t.Linef("%s.", importing.StopFirst)
		}
	})
}

// importRefusal words a preview's problems, with the flag that mends a name.
func importRefusal(preview importing.Report) error {
	if len(preview.Problems) == 0 {
		return nil
	}
	lines := []string{"Nothing was imported"}
	for _, problem := range preview.Problems {
		line := problem.Message
		if id, isName := strings.CutPrefix(problem.Path, importing.AgentsPath+"/"); isName && len(preview.Agents) == 1 {
			line += ", with --agent " + id + "=NAME or --name NAME"
		} else if isName {
			line += ", with --agent " + id + "=NAME"
		}
		lines = append(lines, line)
	}
	return fault.New(preview.Problems[0].Code, "%s", strings.Join(lines, "\n"))
}

func showImport(t *terminal.Terminal, r importing.Report) {
	agents := [][]string{{"AGENT", "FROM", "MODEL", "KEY", "CHANNELS", "FILES"}}
	for _, a := range r.Agents {
		files := fmt.Sprintf("%d (%d of memory)", a.Files, a.MemoryFiles)
		agents = append(agents, []string{a.Name, a.OpenClawID, a.Model, a.ModelKey, strings.Join(a.Channels, ", "), files})
	}
	t.Table(agents)
	if len(r.Secrets) > 0 {
		secrets := [][]string{{"SECRET", "FROM", "STATE", "USED BY"}}
		for _, each := range r.Secrets {
			secrets = append(secrets, []string{each.Name, each.From, each.State(), strings.Join(each.Agents, ", ")})
		}
		t.Linef("")
		t.Table(secrets)
	}
	if len(r.LeftOut) > 0 {
		t.Linef("\nLeft out:")
	}
	for _, group := range r.ByReason() {
		t.Linef("  %s\n    %s.", strings.Join(group.What, ", "), group.Reason)
	}
	t.Linef("")
}
