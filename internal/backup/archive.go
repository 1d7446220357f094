package backup

import (
	"archive/tar"
	"context"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"

	"berth/internal/db"
	"berth/internal/installation"
	"berth/internal/seal"
)

// agentDirs are the parts of a data directory that hold Agents' files.
var agentDirs = []string{"agents", "trash"}

// archive is an open backup, whose manifest is only a claim until [archive.verify].
type archive struct {
	manifest
	file *os.File
	// signedSize is the length of all but the trailer.
	signedSize int64
	sealer     *seal.Sealer
}

func openArchive(name string) (*archive, error) {
	// It is read more than once, which a pipe does not allow.
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file; name one that “berth backup” wrote", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	a := &archive{file: file, signedSize: max(0, info.Size()-trailerSize)}
	if err := a.readManifest(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s is not a backup of Berth's, or is damaged or cut short", name), file.Close())
	}
	return a, nil
}

func (a *archive) Close() error { return a.file.Close() }

func (a *archive) signed() io.Reader { return io.NewSectionReader(a.file, 0, a.signedSize) }

func decompress(from io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(from, zstd.WithDecoderMaxWindow(window), zstd.WithDecoderConcurrency(1))
}

func (a *archive) readManifest() error {
	plain, err := decompress(a.signed())
	if err != nil {
		return err
	}
	defer plain.Close()
	files := tar.NewReader(plain)
	first, err := files.Next()
	if err != nil {
		return err
	} else if first.Name != manifestName {
		return fs.ErrNotExist
	}
	return json.NewDecoder(io.LimitReader(files, maxManifest)).Decode(&a.manifest)
}

// verify reads the whole backup, and writes nothing.
func (a *archive) verify(ctx context.Context, key seal.Key, keySource string) (err error) {
	if a.Layout > layout || db.CheckFormat(a.DataFormat) != nil {
		return fmt.Errorf("the backup is in a newer format than this Berth knows; restore it with Berth %q, which took it, or a later one", a.Version)
	}
	if a.sealer, err = seal.Unlock(key, a.InstallationID, a.KeyCheck); err != nil {
		return fmt.Errorf("the master key in %s does not open this backup; use the key that the Installation had when it was taken", keySource)
	}
	// Nothing more is decompressed until the file is known to be Berth's own.
	if err := a.authenticate(ctx, func(io.Reader) error { return nil }); err != nil {
		return err
	}
	return a.each(ctx, func(*tar.Header, io.Reader) error { return nil })
}

// authenticate lets read see the signed bytes, and fails afterwards unless they were the signed ones.
func (a *archive) authenticate(ctx context.Context, read func(io.Reader) error) error {
	signer := newSigner(a.sealer)
	content := io.TeeReader(interruptible{ctx, a.signed()}, signer)
	if err := read(content); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, content); err != nil {
		return err
	}
	found := make([]byte, trailerSize)
	if _, err := a.file.ReadAt(found, a.signedSize); err != nil {
		return err
	}
	if !hmac.Equal(found, trailer(signer)) {
		return fmt.Errorf("%s was cut short, damaged or altered after it was written; use another copy", a.file.Name())
	}
	return nil
}

// each visits the database and the Agents' files, and refuses anything else.
func (a *archive) each(ctx context.Context, visit func(*tar.Header, io.Reader) error) error {
	return a.authenticate(ctx, func(content io.Reader) error {
		plain, err := decompress(content)
		if err != nil {
			return err
		}
		defer plain.Close()
		files := tar.NewReader(plain)
		if _, err := files.Next(); err != nil { // The manifest.
			return err
		}
		for seen := (directories{}); ; {
			h, err := files.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if h.Name = strings.TrimSuffix(h.Name, "/"); !seen.admit(h) {
				return fmt.Errorf("the backup holds %q, which has no place in a data directory", h.Name)
			}
			if err := visit(h, files); err != nil {
				return err
			}
		}
	})
}

// directories are those that an archive has made so far. Since every entry must
// be directly in one of them, none can be reached through a link.
type directories map[string]bool

func (d directories) admit(h *tar.Header) bool {
	switch h.Typeflag {
	case tar.TypeDir:
		d[h.Name] = d.holds(h.Name) || isClean(h.Name) && slices.Contains(agentDirs, path.Dir(h.Name))
		return d[h.Name]
	case tar.TypeReg:
		return d.holds(h.Name) || h.Name == installation.DatabaseFile
	case tar.TypeSymlink:
		return d.holds(h.Name)
	case tar.TypeLink:
		return d.holds(h.Name) && d.holds(h.Linkname)
	default:
		return false
	}
}

func (d directories) holds(name string) bool { return isClean(name) && d[path.Dir(name)] }

// isClean, unlike [fs.ValidPath], allows names that are not UTF-8.
func isClean(name string) bool { return name == path.Clean(name) }
