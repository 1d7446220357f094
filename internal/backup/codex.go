package backup

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Codex keeps absolute paths in these files of an Agent's home. Left as they are,
// each conversation would begin again with no memory, or run no command.
const (
	// codexIndex says where each thread's transcript is.
	codexIndex = "state_*.sqlite"
	// codexTranscript says, among all else, in which directory a thread works.
	codexTranscript = "sessions/*/*/*/rollout-*.jsonl"
	// codexOffsets points into the transcripts. Codex makes it again if it is empty.
	codexOffsets = "thread_history_*.sqlite*"
)

func isCodexFile(pattern, name string) bool {
	matches, _ := path.Match("*/*/home/.codex/"+pattern, name) // Fails only for a bad pattern.
	return matches
}

// copyTranscript holds one line at a time, or a part of a very long one.
func (m move) copyTranscript(to io.Writer, transcript io.Reader) error {
	const maxLine = 1 << 20
	inJSON := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	old, moved := []byte(inJSON.Replace(m.from+"/agents/")), []byte(inJSON.Replace(m.to+"/agents/"))
	for lines := bufio.NewReaderSize(transcript, maxLine); ; {
		line, readErr := lines.ReadSlice('\n')
		if _, err := to.Write(bytes.ReplaceAll(line, old, moved)); err != nil || errors.Is(readErr, io.EOF) {
			return err
		}
		if readErr != nil && !errors.Is(readErr, bufio.ErrBufferFull) {
			return readErr
		}
	}
}

// The Agent could write to the index, so what opening it may cost is bounded.
const (
	indexTimeout  = 10 * time.Second
	maxIndexValue = 16 << 20
	indexOptions  = "mode=rw&_pragma=trusted_schema(0)&_pragma=cell_size_check(1)&_pragma=max_page_count(262144)"
)

// mendCodexIndex takes the path of a regular file that is reached through no link.
func (m move) mendCodexIndex(ctx context.Context, file string) error {
	if err := checkCompanions(file); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, indexTimeout)
	defer cancel()
	index, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: file, RawQuery: indexOptions}).String())
	if err != nil {
		return err
	}
	defer index.Close()
	conn, err := index.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_LENGTH, maxIndexValue); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, `
		UPDATE threads SET rollout_path = replace(rollout_path, ?1, ?2), cwd = replace(cwd, ?1, ?2)`, m.from+"/agents/", m.to+"/agents/")
	return err
}

// checkCompanions refuses what could lead SQLite to other files: a link, or a
// rollback journal, which can name one for it to delete. Codex makes neither.
func checkCompanions(file string) error {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		info, err := os.Lstat(file + suffix)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil || !info.Mode().IsRegular() || suffix == "-journal" {
			return errors.New("its " + suffix + " file is not Codex's")
		}
	}
	return nil
}
