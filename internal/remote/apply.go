package remote

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"berth/internal/client"
	"berth/internal/fault"
	"berth/internal/manifest"
	"berth/internal/manifest/syntax"
)

type exportCommand struct {
	Flags
	AgentArg
}

func (c exportCommand) Run(ctx context.Context, s *Session) error {
	_, path, err := agents.find(ctx, s, c.Agent)
	if err != nil {
		return err
	}
	file, err := client.Get[manifest.Export](ctx, s.API, client.WithQuery(path+"/export", url.Values{"format": {when(c.JSON, string(manifest.JSON))}}))
	if err != nil {
		return err
	}
	s.Print(file.Content)
	return s.Err()
}

type applyCommand struct {
	Flags
	File   []string `short:"f" required:"" sep:"none" placeholder:"FILE" predictor:"file" help:"A YAML or JSON file, a directory of them, or - for standard input. Repeatable."`
	DryRun bool     `help:"Run every check and show the difference, but change nothing."`
	Deploy bool     `help:"Also deploy each of the Agents that is not running as the files say."`
	WaitFlag
}

func (c applyCommand) Run(ctx context.Context, s *Session) error {
	files, err := s.readManifests(ctx, c.File)
	if err != nil {
		return err
	}
	changes, err := client.Post[[]manifest.Change](ctx, s.API, s.Path("/apply"), manifest.Input{Files: files, DryRun: c.DryRun, Deploy: c.Deploy})
	if _, refused := errors.AsType[*client.Refusal](err); refused {
		// Each problem begins with its file and line already.
		return withHints(err, func(string) string { return "" })
	} else if err != nil {
		return err
	}
	if err := s.Show(changes, func() { c.report(s, changes) }); err != nil {
		return err
	}
	var failures []error
	for _, change := range changes {
		if change.RevisionID == "" || !c.Wait {
			continue
		}
		if v, err := s.AwaitDeploy(ctx, change.Name, change.ID, change.RevisionID); err == nil {
			s.Notef("“%s” is running version %d", change.Name, v.Number)
		} else if failures = append(failures, err); ctx.Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}

func (c applyCommand) report(s *Session, changes []manifest.Change) {
	outcomes := map[manifest.Action]string{manifest.Create: "created", manifest.Update: "updated", manifest.Unchanged: "unchanged"}
	for _, change := range changes {
		outcome := when(c.DryRun && change.Action != manifest.Unchanged, "would be ") + outcomes[change.Action]
		switch {
		case change.NeedsDeploy && !c.Deploy:
			outcome += ", and needs a deploy"
		case change.NeedsDeploy && c.DryRun:
			outcome += ", and would be deployed"
		}
		s.Linef("%s “%s” %s", change.Kind.Label(), change.Name, outcome)
		s.Print(when(c.DryRun, change.Diff))
	}
}

var manifestExtensions = []string{".yaml", ".yml", ".json", ".json5"}

func (s *Session) readManifests(ctx context.Context, arguments []string) (files []manifest.File, _ error) {
	size := 0
	for _, argument := range arguments {
		for _, path := range filesIn(argument) {
			text, err := s.readFile(ctx, path, syntax.MaxSize)
			if err != nil {
				return nil, err
			}
			if size += len(text); size > syntax.MaxSize {
				return nil, fault.New(fault.PayloadTooLarge, "Together the files must be %d MiB or smaller. Apply fewer at once", syntax.MaxSize>>20)
			}
			files = append(files, manifest.File{Name: fileLabel(path), Content: text})
		}
	}
	if len(files) == 0 {
		return nil, fault.Invalid("", "There is no file that ends in %s in %s", strings.Join(manifestExtensions, ", "), strings.Join(arguments, ", "))
	}
	return files, nil
}

// filesIn lists a directory's own files, without hidden ones. Anything else stands for itself.
func filesIn(path string) (paths []string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() || path == standardInput {
		return []string{path}
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return []string{path} // Reading it will say why not.
	}
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && slices.Contains(manifestExtensions, strings.ToLower(filepath.Ext(name))) {
			paths = append(paths, filepath.Join(path, name))
		}
	}
	return paths
}
