package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// maxDepth bounds the directories held open at once. An Agent can nest them without limit.
const maxDepth = 128

// packer adds Agents' directories to an archive while the Agents work in them.
//
// It reaches each file through its open directory and never by a path, so
// whatever an Agent swaps in meanwhile, no link is followed and no pipe waited on.
// Only a failure of the machine is an error; what an Agent can cause is a warning.
type packer struct {
	tar  *tar.Writer
	warn Warn
	size int64

	// stored names the files of the present Agent that have further names.
	stored map[identity]string
	buffer []byte
}

// addTree stores as name the first of the candidates that is in dataDir, if any is.
func (p *packer) addTree(ctx context.Context, name, dataDir string, candidates ...string) error {
	p.stored = map[identity]string{}
	for _, candidate := range candidates {
		dir, err := os.OpenFile(filepath.Join(dataDir, candidate), readFlags|unix.O_DIRECTORY, 0)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return p.leaveOut(name, err)
		}
		defer dir.Close()
		return p.addDir(ctx, name, dir)
	}
	return nil
}

const readFlags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_CLOEXEC

func (p *packer) addDir(ctx context.Context, name string, dir *os.File) error {
	if strings.Count(name, "/") > maxDepth {
		p.warn(name, fmt.Sprintf("left out: it is more than %d directories deep", maxDepth))
		return nil
	}
	info, err := dir.Stat()
	if err != nil {
		return err
	}
	entries, err := dir.Readdirnames(0)
	if err != nil {
		return p.leaveOut(name, err)
	}
	if err := p.tar.WriteHeader(header(tar.TypeDir, name+"/", info)); err != nil {
		return err
	}
	slices.SortFunc(entries, inSafeOrder)
	for _, entry := range entries {
		if err := cmp.Or(ctx.Err(), p.addEntry(ctx, name+"/"+entry, int(dir.Fd()))); err != nil {
			return err
		}
	}
	return nil
}

// inSafeOrder reads git's objects after the refs that name them, so that a commit
// made meanwhile leaves no branch without its objects.
func inSafeOrder(a, b string) int {
	switch {
	case a == "objects":
		return 1
	case b == "objects":
		return -1
	}
	return cmp.Compare(a, b)
}

func (p *packer) addEntry(ctx context.Context, name string, parent int) error {
	var found unix.Stat_t
	if err := unix.Fstatat(parent, path.Base(name), &found, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return p.leaveOut(name, err)
	}
	switch found.Mode & unix.S_IFMT {
	case unix.S_IFLNK:
		return p.addLink(name, parent)
	case unix.S_IFDIR, unix.S_IFREG:
	default:
		return nil // A pipe, socket or device has no content.
	}

	fd, err := unix.Openat(parent, path.Base(name), readFlags, 0)
	if err != nil {
		return p.leaveOut(name, err)
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	// It may have become something else since the first look.
	switch info, err := file.Stat(); {
	case err != nil:
		return err
	case info.IsDir():
		return p.addDir(ctx, name, file)
	case info.Mode().IsRegular() && !isGitLock(name):
		return p.addFile(ctx, name, file, info)
	}
	return nil
}

// isGitLock knows the files that would, once restored, block git for good.
func isGitLock(name string) bool {
	return strings.HasSuffix(name, ".lock") && strings.Contains(name, "/.git/")
}

func (p *packer) addLink(name string, parent int) error {
	target := make([]byte, unix.PathMax)
	n, err := unix.Readlinkat(parent, path.Base(name), target)
	if err != nil {
		return p.leaveOut(name, err)
	}
	return p.tar.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: string(target[:n]), Mode: int64(fs.ModePerm)})
}

// leaveOut goes on without something that could not be opened, unless that is the machine's fault.
func (p *packer) leaveOut(name string, err error) error {
	errno, _ := errors.AsType[unix.Errno](err)
	switch errno {
	case unix.ENOENT:
	case unix.EACCES, unix.EPERM:
		p.warn(name, "left out: this user may not read it")
	case unix.ELOOP, unix.ENOTDIR, unix.EINVAL, unix.ENXIO, unix.EOPNOTSUPP, unix.EAGAIN:
		p.warn(name, "left out: it was replaced or taken while it was being opened")
	default:
		return fmt.Errorf("read %q: %w", name, err)
	}
	return nil
}

// header leaves out the owner, and the bits that would lend the owner's rights.
func header(kind byte, name string, info fs.FileInfo) *tar.Header {
	return &tar.Header{Typeflag: kind, Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
}

// put stores exactly as many bytes of content as h promises.
func (p *packer) put(ctx context.Context, h *tar.Header, content io.Reader) error {
	if err := p.tar.WriteHeader(h); err != nil {
		return err
	}
	p.size += h.Size
	_, err := io.CopyN(p.tar, interruptible{ctx, content}, h.Size)
	return err
}

// interruptible lets a signal end the reading of a large file.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(into []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(into)
}
