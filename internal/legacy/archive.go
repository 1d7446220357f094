package legacy

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"berth/internal/fault"
)

// The limits on an archive once it is unpacked.
const (
	maxUnpackedSize    = 64 << 20
	maxUnpackedEntries = 20_000
)

var (
	errCrowded = fault.New(fault.InvalidRequest,
		"A home that is sent whole must hold %d files and %d MiB or less. Leave out its sessions, or run “berth import” on its folder", maxUnpackedEntries, maxUnpackedSize>>20)
	errDamaged = fault.New(fault.InvalidRequest, "The archive is damaged, or is not the kind that its name says. Make it again as a .zip, .tar or .tar.gz")
)

// Bulky is a regular expression for the start of a path in a chosen folder. It
// matches the directories that hold many files of which none is read.
const Bulky = `^.*?/(\.git|\.venv|node_modules)/|^[^/]+/(browser|cache|extensions|logs|media|npm|sandboxes|agents/[^/]+/(sessions|agent/codex-home))/`

// Upload is a file that someone has chosen. In a folder, its name is its path.
type Upload struct {
	Name    string
	Content *io.SectionReader
}

func isArchive(name string) bool {
	return slices.Contains([]string{".zip", ".tar", ".gz", ".tgz"}, strings.ToLower(path.Ext(name)))
}

// Unpack is [Collect] for one file of settings, one archive, or the files of a folder.
func Unpack(ctx context.Context, uploads ...Upload) (Source, error) {
	files, err := unpack(uploads)
	if err != nil {
		return Source{}, err
	}
	// The home is wherever the topmost settings are.
	home := ""
	for _, file := range files.File {
		name := path.Clean("/" + strings.ReplaceAll(file.Name, `\`, "/"))[1:]
		if path.Base(name) == settingsFile && (home == "" || strings.Count(name, "/") < strings.Count(home, "/")) {
			home = name
		}
	}
	inHome, err := fs.Sub(files, path.Dir(home))
	if err != nil {
		return Source{}, errDamaged
	}
	r := newReader(inHome, path.Dir("/"+home), settingsFile)
	_, err = r.read(ctx)
	return r.source(), err
}

func unpack(uploads []Upload) (*zip.Reader, error) {
	var packed packer
	if len(uploads) == 1 && isArchive(uploads[0].Name) {
		return packed.unpackArchive(uploads[0])
	}
	for _, upload := range uploads {
		if len(uploads) == 1 && !strings.Contains(upload.Name, "/") {
			upload.Name = settingsFile
		}
		if err := packed.add(upload.Name, 0, upload.Content.Size(), upload.Content); err != nil {
			return nil, err
		}
	}
	return packed.open()
}

// packer gathers files into a zip in memory, which the standard library opens
// as a file system. So there is one way to read a home, however it came.
type packer struct {
	buffer  bytes.Buffer
	writer  *zip.Writer
	entries int
	size    uint64
}

func (p *packer) unpackArchive(upload Upload) (*zip.Reader, error) {
	if strings.EqualFold(path.Ext(upload.Name), ".zip") {
		return p.admitZip(upload.Content)
	}
	// A first pass holds nothing, so an archive that unpacks too far costs no memory.
	var tally packer
	err := eachInTar(upload, func(name string, _ fs.FileMode, size int64, _ io.Reader) error {
		return tally.count(name, uint64(max(size, 0)))
	})
	if err != nil {
		return nil, err
	}
	if err := eachInTar(upload, p.add); err != nil {
		return nil, err
	}
	return p.open()
}

// eachInTar visits every entry but the directories.
func eachInTar(upload Upload, visit func(name string, mode fs.FileMode, size int64, content io.Reader) error) (err error) {
	var content io.Reader = io.NewSectionReader(upload.Content, 0, upload.Content.Size())
	if !strings.EqualFold(path.Ext(upload.Name), ".tar") {
		if content, err = gzip.NewReader(content); err != nil {
			return errDamaged
		}
	}
	// Headers count too, which their entries' sizes do not cover.
	for archive := tar.NewReader(io.LimitReader(content, 2*maxUnpackedSize)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errDamaged
		}
		mode := header.FileInfo().Mode().Type()
		if header.Typeflag == tar.TypeLink {
			mode = fs.ModeSymlink
		}
		if mode.IsDir() {
			continue
		}
		if err := visit(header.Name, mode, header.Size, archive); err != nil {
			return err
		}
	}
}

// admitZip can go by the sizes that are declared, since reading fails past them.
func (p *packer) admitZip(content *io.SectionReader) (*zip.Reader, error) {
	files, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, errDamaged
	}
	for _, file := range files.File {
		if err := p.count(file.Name, file.UncompressedSize64); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (p *packer) count(name string, size uint64) error {
	p.entries, p.size = p.entries+1, p.size+min(size, maxUnpackedSize+1)
	if p.entries > maxUnpackedEntries || p.size > maxUnpackedSize {
		return errCrowded
	} else if len(name) > 4*maxPathSize {
		return errDamaged
	}
	return nil
}

func (p *packer) addText(name, text string) error {
	return p.add(name, 0, int64(len(text)), strings.NewReader(text))
}

func (p *packer) add(name string, mode fs.FileMode, size int64, content io.Reader) error {
	if err := p.count(name, uint64(max(size, 0))); err != nil {
		return err
	}
	header := &zip.FileHeader{Name: name}
	header.SetMode(mode)
	file, err := p.zip().CreateHeader(header)
	if err == nil {
		_, err = io.Copy(file, content)
	}
	if err != nil {
		return errDamaged
	}
	return nil
}

func (p *packer) zip() *zip.Writer {
	if p.writer == nil {
		p.writer = zip.NewWriter(&p.buffer)
	}
	return p.writer
}

func (p *packer) open() (*zip.Reader, error) {
	if err := p.zip().Close(); err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(p.buffer.Bytes()), int64(p.buffer.Len()))
}
