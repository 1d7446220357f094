package backup

import (
	"archive/tar"
	"context"
	"io"
	"path"
	"strings"

	"berth/internal/db"
)

// move mends the absolute paths in a data directory that is restored to another place.
type move struct{ from, to string }

// path returns where something in the old directory now is, and any other path as it was.
func (m move) path(old string) string {
	if below, isInside := strings.CutPrefix(old, m.from+"/"); isInside {
		return m.to + "/" + below
	}
	return old
}

// copyFile writes a file's content as it should be in the new place.
func (m move) copyFile(to io.Writer, h *tar.Header, content io.Reader) error {
	const maxPointer = 8 << 10
	switch name := path.Base(h.Name); {
	case m.from == m.to:
	case name == ".git" && h.Size <= maxPointer:
		return m.copyPointer(to, "gitdir: ", content)
	case name == "gitdir" && h.Size <= maxPointer:
		return m.copyPointer(to, "", content)
	case isCodexFile(codexTranscript, h.Name):
		return m.copyTranscript(to, content)
	}
	_, err := io.Copy(to, content)
	return err
}

// copyPointer mends one of the two files by which a git worktree and its clone find each other.
//
// "git worktree repair" would have to wait for a deploy, and until then a deletion
// could not see what work it would lose. It also follows the old paths, and so
// could change the original directory if that is still there.
func (m move) copyPointer(to io.Writer, label string, pointer io.Reader) error {
	text, err := io.ReadAll(pointer)
	if err != nil {
		return err
	}
	if target, isPointer := strings.CutPrefix(string(text), label); isPointer {
		text = []byte(label + m.path(target))
	}
	_, err = to.Write(text)
	return err
}

// mendDatabase moves the workspace that each worktree remembers, in the trash too.
func (m move) mendDatabase(ctx context.Context, database *db.DB) error {
	from, to := m.from+"/agents/", m.to+"/agents/"
	if err := database.Exec(ctx, `
		UPDATE worktrees SET workspace = ?2 || substr(workspace, length(?1) + 1) WHERE instr(workspace, ?1) = 1`, from, to); err != nil {
		return err
	}
	return database.Exec(ctx, `
		UPDATE trashed_rows SET content = json_set(content, '$.workspace', ?2 || substr(content ->> 'workspace', length(?1) + 1))
		WHERE table_name = 'worktrees' AND instr(content ->> 'workspace', ?1) = 1`, from, to)
}
