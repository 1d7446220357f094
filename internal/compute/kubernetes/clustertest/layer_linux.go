//go:build full

package clustertest

import (
	"archive/tar"
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// layer is the file system of an image, by absolute path.
type layer map[string]entry

// entry has one of its fields set, or none if it is a directory.
type entry struct {
	// source is a file of this machine.
	source  string
	link    string
	content string
}

// put adds an entry and the directories above it.
func (l layer) put(path string, e entry) {
	l[path] = e
	if _, present := l[filepath.Dir(path)]; !present && filepath.Dir(path) != "/" {
		l.put(filepath.Dir(path), entry{})
	}
}

// copyTree puts a directory of this machine at path.
func (l layer) copyTree(path, source string) error {
	return filepath.WalkDir(source, func(file string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		e, err := entryFor(file, found.Type())
		l.put(path+strings.TrimPrefix(file, source), e)
		return err
	})
}

// mirror makes a path lead where it does on this machine, through the same links.
func (l layer) mirror(path string) error {
	if path == "/" {
		return nil
	}
	if err := l.mirror(filepath.Dir(path)); err != nil {
		return err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return err
	}
	path = filepath.Join(dir, filepath.Base(path))
	if _, present := l[path]; present {
		return nil
	}
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	e, err := entryFor(path, info.Mode())
	l.put(path, e)
	switch {
	case e.link == "":
		return err
	case filepath.IsAbs(e.link):
		return l.mirror(e.link)
	default:
		return l.mirror(filepath.Join(dir, e.link))
	}
}

func entryFor(file string, mode fs.FileMode) (entry, error) {
	switch {
	case mode.IsDir():
		return entry{}, nil
	case mode&fs.ModeSymlink != 0:
		link, err := os.Readlink(file)
		return entry{link: link}, err
	default:
		return entry{source: file}, nil
	}
}

// fingerprint changes when the layer would, and reads no file to tell.
func (l layer) fingerprint() (string, error) {
	digest := sha256.New()
	for _, path := range slices.Sorted(maps.Keys(l)) {
		fmt.Fprintln(digest, path, l[path])
		if source := l[path].source; source != "" {
			info, err := os.Stat(source)
			if err != nil {
				return "", err
			}
			fmt.Fprintln(digest, info.Size(), info.ModTime().UnixNano())
		}
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// save writes a tar archive to a file and to a digest. All in it is root's, and readable by anyone.
func (l layer) save(path string, digest io.Writer) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := bufio.NewWriterSize(io.MultiWriter(file, digest), 1<<20)
	archive := tar.NewWriter(buffer)
	for _, name := range slices.Sorted(maps.Keys(l)) {
		if err := l[name].writeTo(archive, strings.TrimPrefix(name, "/")); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), buffer.Flush(), file.Close())
}

func (e entry) writeTo(archive *tar.Writer, name string) error {
	switch {
	case e.link != "":
		return archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: e.link})
	case e.source != "":
		return copyFile(archive, name, e.source)
	case e.content != "":
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(e.content))}); err != nil {
			return err
		}
		_, err := io.WriteString(archive, e.content)
		return err
	default:
		return archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeDir, Mode: 0o755})
	}
}

func copyFile(archive *tar.Writer, name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: 0o644, Size: info.Size(), ModTime: info.ModTime()}
	if info.Mode()&0o100 != 0 {
		header.Mode = 0o755
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}
