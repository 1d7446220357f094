package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
)

const (
	// A file of up to maxHeld bytes is read again if it changed meanwhile, up to maxReads times.
	maxHeld  = 32 << 20
	maxReads = 3
	// An Agent can make a sparse file of any size at no cost, and reading it could take days.
	maxHollow = 1 << 30
)

const changedMeanwhile = "it changed while it was read, so the copy may be a mixture"

// identity is a file in one state. An inode's number alone can be used again.
type identity struct {
	device, inode uint64
	size, changed int64
}

func identify(info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{uint64(stat.Dev), stat.Ino, info.Size(), info.ModTime().UnixNano()} //nolint:unconvert // Dev is narrower on macOS.
}

func (p *packer) addFile(ctx context.Context, name string, file *os.File, info fs.FileInfo) error {
	const blockSize = 512
	stat := info.Sys().(*syscall.Stat_t)
	if info.Size() > maxHollow && stat.Blocks*blockSize < info.Size()/100 {
		p.warn(name, "left out: it is over 1 GiB long and almost all holes")
		return nil
	}
	if first, isStored := p.stored[identify(info)]; isStored {
		h := header(tar.TypeLink, name, info)
		h.Linkname = first
		return p.tar.WriteHeader(h)
	}
	if stat.Nlink > 1 {
		p.stored[identify(info)] = name
	}
	if info.Size() > maxHeld {
		return p.stream(ctx, name, file, info)
	}
	return p.hold(ctx, name, file, info)
}

// hold stores a file as it was at one moment, if it keeps still for long enough.
func (p *packer) hold(ctx context.Context, name string, file *os.File, info fs.FileInfo) error {
	for reads := 1; ; reads++ {
		p.buffer = slices.Grow(p.buffer[:0], int(info.Size()))[:info.Size()]
		n, err := file.ReadAt(p.buffer, 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		after, err := file.Stat()
		if err != nil {
			return err
		}
		if identify(after) != identify(info) {
			if reads < maxReads && after.Size() <= maxHeld {
				info = after
				continue
			}
			p.warn(name, changedMeanwhile)
		}
		h := header(tar.TypeReg, name, info)
		h.Size = int64(n)
		return p.put(ctx, h, bytes.NewReader(p.buffer))
	}
}

// stream stores a file at the size that it had, so zeros make up for one that shrinks.
func (p *packer) stream(ctx context.Context, name string, file *os.File, info fs.FileInfo) error {
	h := header(tar.TypeReg, name, info)
	h.Size = info.Size()
	if err := p.put(ctx, h, io.MultiReader(file, zeros{})); err != nil {
		return err
	}
	after, err := file.Stat()
	if err == nil && identify(after) != identify(info) {
		p.warn(name, changedMeanwhile)
	}
	return err
}

type zeros struct{}

func (zeros) Read(into []byte) (int, error) {
	clear(into)
	return len(into), nil
}
