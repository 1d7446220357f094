package logs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"berth/internal/compute"
	"berth/internal/fault"
)

// Read returns the lines that follow cursor in the log in dir, or the latest
// lines for an empty cursor. It may run alongside [Record]. A reader that has
// fallen behind the rotation continues with the oldest line that is left.
func Read(dir *os.Root, cursor string) (compute.LogPage, error) {
	from, err := strconv.ParseInt(cursor, 10, 64)
	if cursor != "" && (err != nil || from < 0) {
		return compute.LogPage{}, fault.Invalid("/cursor", "Use the cursor from an earlier page of this log, or leave it out")
	}
	segments, err := listSegments(dir)
	if err != nil || len(segments) == 0 {
		return compute.LogPage{}, err
	}
	// A cursor past the end comes from a log that has since been purged.
	if cursor == "" || from > segments[len(segments)-1].end {
		return readLatest(dir, segments)
	}
	text, from, err := readText(dir, segments, from)
	lines := wholeLines(text)
	return page(lines[:min(len(lines), MaxPageLines)], from), err
}

func readLatest(dir *os.Root, segments []segment) (compute.LogPage, error) {
	text, from, err := readText(dir, segments, segments[len(segments)-1].end-maxPageBytes)
	lines := wholeLines(text)
	skip := max(len(lines)-MaxPageLines, 0)
	if from > segments[0].start {
		skip = max(skip, min(len(lines), 1)) // The text begins in the middle of a line.
	}
	latest := page(lines, from)
	latest.Lines = latest.Lines[skip:]
	return latest, err
}

// readText returns a page's worth of the stream, and the offset at which it
// begins: from, or later if that part is no longer kept.
func readText(dir *os.Root, segments []segment, from int64) (string, int64, error) {
	var text strings.Builder
	for _, s := range segments {
		if s.end <= from || text.Len() == maxPageBytes {
			continue
		}
		file, err := dir.Open(s.name())
		if errors.Is(err, fs.ErrNotExist) { // Rotated away since it was listed.
			text.Reset()
			continue
		}
		if err != nil {
			return "", from, err
		}
		if text.Len() == 0 {
			from = max(from, s.start)
		}
		start := max(from, s.start)
		_, err = io.Copy(&text, io.NewSectionReader(file, start-s.start, min(s.end-start, int64(maxPageBytes-text.Len()))))
		if err := errors.Join(err, file.Close()); err != nil {
			return "", from, err
		}
	}
	return text.String(), from, nil
}

// wholeLines leaves off a last line that is unfinished.
func wholeLines(text string) []string {
	lines := strings.Split(text, "\n")
	return lines[:len(lines)-1]
}

func page(lines []string, from int64) compute.LogPage {
	for _, line := range lines {
		from += int64(len(line) + len("\n"))
	}
	return compute.LogPage{Lines: lines, Cursor: strconv.FormatInt(from, 10)}
}
