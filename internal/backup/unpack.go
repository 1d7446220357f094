package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// unpacker writes an archive's entries beneath root, which it cannot leave.
type unpacker struct {
	root *os.Root
	move move
	size int64
	// dirs get their modes last, since one may forbid writing in it.
	dirs         []dirState
	codexIndexes []string
}

type dirState struct {
	name    string
	mode    fs.FileMode
	changed time.Time
}

func (u *unpacker) unpack(ctx context.Context, a *archive) error {
	for _, name := range agentDirs {
		if err := u.root.Mkdir(name, privateDir); err != nil {
			return err
		}
	}
	return a.each(ctx, func(h *tar.Header, content io.Reader) error {
		if err := u.add(h, content); err != nil {
			return fmt.Errorf("restore %q: %w", h.Name, withoutPath(err))
		}
		return nil
	})
}

func (u *unpacker) add(h *tar.Header, content io.Reader) error {
	switch h.Typeflag {
	case tar.TypeDir:
		u.dirs = append(u.dirs, dirState{h.Name, h.FileInfo().Mode().Perm(), h.ModTime})
		return u.root.Mkdir(h.Name, privateDir)
	case tar.TypeSymlink:
		return u.root.Symlink(u.move.path(h.Linkname), h.Name)
	case tar.TypeLink:
		return u.root.Link(h.Linkname, h.Name)
	default:
		return u.addFile(h, content)
	}
}

func (u *unpacker) addFile(h *tar.Header, content io.Reader) error {
	u.size += h.Size
	switch {
	case u.move.from == u.move.to:
	case isCodexFile(codexOffsets, h.Name):
		content = strings.NewReader("") // Emptied and not left out, since a hard link may name it.
	case isCodexFile(codexIndex, h.Name):
		u.codexIndexes = append(u.codexIndexes, h.Name)
	}
	file, err := u.root.OpenFile(h.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, privateFile)
	if err != nil {
		return err
	}
	if err := errors.Join(u.move.copyFile(file, h, content), file.Chmod(h.FileInfo().Mode().Perm()), file.Close()); err != nil {
		return err
	}
	return u.root.Chtimes(h.Name, h.ModTime, h.ModTime)
}

// mendCodex only warns, so that one Agent's files cannot stop a restore.
func (u *unpacker) mendCodex(ctx context.Context, warn Warn) {
	for _, name := range u.codexIndexes {
		if err := u.move.mendCodexIndex(ctx, filepath.Join(u.root.Name(), name)); err != nil {
			warn(name, "Codex may not find this Agent's earlier conversations: "+err.Error())
		}
	}
}

func (u *unpacker) finishDirs() error {
	for _, dir := range slices.Backward(u.dirs) {
		if err := errors.Join(u.root.Chtimes(dir.name, dir.changed, dir.changed), u.root.Chmod(dir.name, dir.mode)); err != nil {
			return fmt.Errorf("restore %q: %w", dir.name, withoutPath(err))
		}
	}
	return nil
}

// withoutPath drops a name that an Agent chose, which is not safe to print unquoted.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	if failure, ok := errors.AsType[*os.LinkError](err); ok {
		return failure.Err
	}
	return err
}
