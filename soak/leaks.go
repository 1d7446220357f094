package soak

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"berth/internal/gitproxy/gittest"
)

func (s *site) holdsSecret(text []byte) bool {
	return slices.ContainsFunc([]string{secretMark, gittest.Token, s.apiKey}, func(value string) bool {
		return bytes.Contains(text, []byte(value))
	})
}

// overhear is given every reply and every line of Berth's log.
func (s *site) overhear(where, text string) {
	if s.holdsSecret([]byte(text)) {
		s.notice(leak, "in %s: %s", where, text)
	}
	s.disk.overhear(text)
}

// leaks searches every file in the data directory, the database included, and the Agents' command lines.
func (s *site) leaks(seen machine) (found []violation) {
	var content bytes.Buffer
	// A file can go between being listed and being read, so errors are passed over.
	_ = filepath.WalkDir(s.dataDir, func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil || !entry.Type().IsRegular() {
			return nil
		}
		if file, err := os.Open(path); err == nil {
			defer file.Close()
			content.Reset()
			if _, _ = content.ReadFrom(file); s.holdsSecret(content.Bytes()) {
				found = append(found, violated(leak, "in the file %s", path))
			}
		}
		return nil
	})
	for _, owner := range seen {
		for _, process := range owner.processes {
			if s.holdsSecret([]byte(process)) {
				found = append(found, violated(leak, "on the command line of %s", process))
			}
		}
	}
	return found
}
