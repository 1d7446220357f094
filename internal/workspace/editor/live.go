package editor

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"unicode/utf8"

	"berth/internal/agent"
	"berth/internal/compute"
	"berth/internal/fault"
	"berth/internal/plaintext"
	"berth/internal/provider"
	"berth/internal/redact"
	"berth/internal/workspace"
)

// maxStoredSize leaves room for a byte-order mark and CRLF line ends, which the limit does not count.
const maxStoredSize = 2*workspace.MaxFileSize + utf8.UTFMax

func (s *Service) readLive(ctx context.Context, a agent.Agent, name string) (File, error) {
	stored, err := s.Driver.ReadFile(ctx, a.ID, name, maxStoredSize)
	switch text := plaintext.Normalize(string(stored)); {
	case errors.Is(err, fs.ErrNotExist):
		return File{Name: name}, nil
	case err != nil:
		return File{}, explain(name, err)
	case len(text) > workspace.MaxFileSize:
		return File{}, explain(name, compute.ErrTooLarge)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return File{}, fault.New(fault.ResourceConflict, "%s is no longer plain text. Ask the Agent to write it again as UTF-8", name)
	default:
		values, err := s.secretValues(ctx, a)
		return File{name, redact.New(values...).String(text)}, err
	}
}

func (s *Service) replace(ctx context.Context, a agent.Agent, name string, in Input) error {
	unlock, err := s.saving.Lock(ctx, a.ID)
	if err != nil {
		return err
	}
	defer unlock()
	text, err := s.admit(ctx, a, name, in)
	if err != nil {
		return err
	}
	return explain(name, s.Driver.WriteFile(ctx, a.ID, name, []byte(text)))
}

// secretValues returns what the Agent may have copied into a file: the values of
// its active version's Secrets, and the earlier ones that it is still running with.
func (s *Service) secretValues(ctx context.Context, a agent.Agent) ([]string, error) {
	if a.ActiveRevisionID == "" {
		return nil, nil
	}
	_, values, err := s.Deployments.Reach(ctx, a)
	if err := fault.Ignore(err, fault.ResourceConflict); err != nil {
		return nil, err
	}
	active, err := s.Deployments.Find(ctx, a.ID, a.ActiveRevisionID)
	if err != nil {
		return nil, err
	}
	for _, id := range active.SecretIDs() {
		value, _, err := s.Secrets.Unseal(ctx, a.NamespaceID, id)
		if err := fault.Ignore(err, fault.NotFound); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	for _, kind := range provider.Kinds() {
		values = append(values, s.Driver.OperatorKey(kind))
	}
	return values, nil
}

// explain words what the driver found in a file's place.
func explain(name string, err error) error {
	switch {
	case errors.Is(err, compute.ErrNotPlainFile):
		return fault.New(fault.ResourceConflict, "A link, a folder or a special file has taken the place of %s, and Berth opens none of those. Ask the Agent to remove it", name)
	case errors.Is(err, compute.ErrTooLarge):
		return fault.New(fault.ResourceConflict, "%s has grown past 64 KiB, which is too large to edit here. Ask the Agent to shorten it", name)
	case errors.Is(err, compute.ErrNotManaged):
		return compute.InTheWay(err, "deploy")
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.ResourceConflict, "The Agent's workspace is missing. Deploy the Agent again to make a new one")
	}
	return err
}
