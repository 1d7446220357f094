// Package logs stores a process's output in bounded space and reads it back.
//
// A log is one endless stream of lines, of which only the newest segments are
// kept. Each segment file is named after its offset in the stream, and a cursor
// is such an offset, so it stays valid through rotation and restarts.
package logs

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// The limits of a log.
const (
	// MaxLineBytes is where a line is cut.
	MaxLineBytes = 4 << 10
	// MaxBytes is the most disk space that a log takes.
	MaxBytes = maxSegments * maxSegmentBytes
	// MaxPageLines is the most lines that one [Read] returns.
	MaxPageLines = 500

	maxSegments     = 4
	maxSegmentBytes = 1 << 20
	maxPageBytes    = 128 << 10
)

const segmentSuffix = ".log"

// segment is the part of the stream from start up to end.
type segment struct{ start, end int64 }

func (s segment) name() string { return fmt.Sprintf("%016d%s", s.start, segmentSuffix) }

// listSegments returns the segments in dir, oldest first.
func listSegments(dir *os.Root) ([]segment, error) {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return nil, err
	}
	var segments []segment
	for _, entry := range entries {
		start, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), segmentSuffix), 10, 64)
		if err != nil || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil {
			segments = append(segments, segment{start, start + info.Size()})
		}
	}
	return segments, nil
}
