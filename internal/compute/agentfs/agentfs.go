// Package agentfs works on files that an Agent controls, on whichever machine
// they are. The Agent may change any of them at any moment.
package agentfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"berth/internal/compute"
)

// The modes of whatever Berth makes for an Agent.
const (
	DirMode  = 0o700
	FileMode = 0o600
)

// CheckName refuses a name that is not that of a file at the top of a directory.
func CheckName(name string) error {
	if !filepath.IsLocal(name) || filepath.Base(name) != name {
		return fmt.Errorf("%q is not the name of a file at the top of the workspace", name)
	}
	return nil
}

// OpenDir opens a directory, and fails with [compute.ErrNotPlainFile] on a link to one.
func OpenDir(parent *os.Root, name string) (*os.Root, error) {
	if info, err := parent.Lstat(name); err == nil && !info.IsDir() {
		return nil, compute.ErrNotPlainFile
	}
	return parent.OpenRoot(name)
}

// Read returns a plain file of at most limit bytes.
func Read(dir *os.Root, name string, limit int) ([]byte, error) {
	if err := checkPlain(dir, name); err != nil {
		return nil, err
	}
	// The Agent can swap the file after that check: a link then still stays in
	// the directory, and a FIFO must not make Berth wait for a writer.
	file, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(compute.ErrNotPlainFile, err)
	}
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(content) > limit {
		return nil, compute.ErrTooLarge
	}
	return content, err
}

// Replace makes or replaces a plain file in one step. The content is put together
// at the unused path staging, and the rename that ends the write follows no link.
func Replace(dir *os.Root, name, staging string, content []byte) error {
	if err := checkPlain(dir, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer os.Remove(staging)
	if err := writeDurably(staging, string(content)); err != nil {
		return err
	}
	return os.Rename(staging, filepath.Join(dir.Name(), name))
}

// Publish makes a directory of files appear at path in one step. It is put
// together at the unused path staging.
func Publish(path, staging string, files map[string]string) error {
	if err := os.Mkdir(staging, DirMode); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	for name, content := range files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("file name %q leads out of its directory", name)
		}
		if err := writeDurably(filepath.Join(staging, name), content); err != nil {
			return err
		}
	}
	if err := syncDir(staging); err != nil {
		return err
	}
	return os.Rename(staging, path)
}

func checkPlain(dir *os.Root, name string) error {
	info, err := dir.Lstat(name)
	if err == nil && !info.Mode().IsRegular() {
		return compute.ErrNotPlainFile
	}
	return err
}

func writeDurably(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, FileMode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Sync(), file.Close())
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
