package logs

import (
	"errors"
	"io"
	"os"
	"sync"

	"berth/internal/redact"
)

// Record appends each output to the log in dir until all have ended, and keeps
// their lines apart. A log has one recorder at a time.
//
// If storing fails, as on a full disk, lines are lost but reading goes on, so
// that the process is never blocked. The first such error is returned.
func Record(dir *os.Root, secrets *redact.Redactor, outputs ...io.Reader) error {
	store := &appender{dir: dir}
	failures := make([]error, len(outputs))
	var copies sync.WaitGroup
	for i, output := range outputs {
		copies.Go(func() { failures[i] = Copy(store, output, secrets) })
	}
	copies.Wait()
	return errors.Join(append(failures, store.close())...)
}

// Copy passes output on as whole lines of printable text, with secrets masked.
func Copy(store io.Writer, output io.Reader, secrets *redact.Redactor) error {
	// Escapes go first, because one could sit in the middle of a Secret, and
	// lines are cut last, because a cut Secret would not be recognised.
	lines := &lineCutter{out: store}
	masked := secrets.Writer(lines)
	// Hiding any WriteTo method keeps each write far smaller than a segment.
	_, err := io.Copy(&escapeStripper{out: masked}, struct{ io.Reader }{output})
	return errors.Join(err, masked.Flush(), lines.flush())
}

// appender writes whole lines to the newest segment, and rotates.
type appender struct {
	dir *os.Root

	mu      sync.Mutex
	file    *os.File
	size    int64
	failure error
}

// Write never fails; close reports what went wrong.
func (a *appender) Write(lines []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.append(lines); err != nil && a.failure == nil {
		a.failure = err
	}
	return len(lines), nil
}

func (a *appender) append(lines []byte) error {
	if a.file == nil || a.size+int64(len(lines)) > maxSegmentBytes {
		if err := a.openWithRoom(int64(len(lines))); err != nil {
			return err
		}
	}
	n, err := a.file.Write(lines)
	a.size += int64(n)
	return err
}

func (a *appender) openWithRoom(room int64) error {
	segments, err := listSegments(a.dir)
	if err != nil {
		return err
	}
	var newest segment
	if len(segments) > 0 {
		newest = segments[len(segments)-1]
	}
	if newest.end-newest.start+room > maxSegmentBytes {
		newest = segment{newest.end, newest.end}
		for ; len(segments) >= maxSegments; segments = segments[1:] {
			if err := a.dir.Remove(segments[0].name()); err != nil {
				return err
			}
		}
	}
	file, err := a.dir.OpenFile(newest.name(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	a.failure = a.close()
	a.file, a.size = file, newest.end-newest.start
	return nil
}

func (a *appender) close() error {
	if a.file == nil {
		return a.failure
	}
	return errors.Join(a.failure, a.file.Close())
}
