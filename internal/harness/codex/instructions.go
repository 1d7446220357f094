package codex

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"berth/internal/harness/internal/talk"
	"berth/internal/workspace"
)

// maxPartBytes stays under the 40,000 bytes at which Codex cuts an entry.
const maxPartBytes = 36 << 10

// readInstructions returns the workspace files, as they are now, and any briefing,
// in the form of a turn's additionalContext. Codex adds an entry to the
// conversation only when it has changed, and keeps it through a compaction.
func (c *connection) readInstructions(ctx context.Context, dir, briefing string) (object, error) {
	entries := object{}
	if briefing != "" {
		entries["place"] = object{"kind": "application", "value": briefing}
	}
	for _, name := range workspace.Names() {
		text, err := c.readFile(ctx, path.Join(dir, name))
		if err != nil {
			return nil, err
		}
		parts := split(text)
		for i, part := range parts {
			entries[fmt.Sprintf("%s.%d", name, i+1)] = object{"kind": "application", "value": fmt.Sprintf(
				"Follow %s in your workspace. This is its current text, part %d of %d, in place of any earlier.\n\n%s",
				name, i+1, len(parts), part)}
		}
	}
	return entries, nil
}

// readFile has Codex read the file, so that a link in its place leads nowhere
// that the Agent could not go itself. A file that cannot be read is empty.
func (c *connection) readFile(ctx context.Context, file string) (string, error) {
	var about struct {
		IsFile bool  `json:"isFile"`
		Size   int64 `json:"sizeBytes"`
	}
	if err := c.call(ctx, "fs/getMetadata", object{"path": file}, &about); err != nil || !about.IsFile {
		return "", unlessRefused(err)
	}
	if about.Size > workspace.MaxFileSize {
		return "(It is too long to show here. Read it from " + file + ".)", nil
	}
	var read struct {
		Data []byte `json:"dataBase64"`
	}
	err := c.call(ctx, "fs/readFile", object{"path": file}, &read)
	return string(read.Data), unlessRefused(err)
}

func unlessRefused(err error) error {
	if errors.Is(err, talk.ErrRefused) {
		return nil
	}
	return err
}

// split cuts text between characters, into at least one part.
func split(text string) []string {
	text = strings.ToValidUTF8(text, "?")
	var parts []string
	for len(text) > maxPartBytes {
		part := talk.Clip(text, maxPartBytes)
		parts, text = append(parts, part), text[len(part):]
	}
	return append(parts, text)
}
