package legacy

import (
	"context"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"berth/internal/fault"
	"berth/internal/naming"
	"berth/internal/plaintext"
)

const (
	// maxFileSize holds for each file that is read as text.
	maxFileSize = 1 << 20
	// maxOmissions keeps the report on a crowded home readable.
	maxOmissions = 200
	// What file systems allow an element of a path, and what a workspace has use for.
	maxNameSize, maxPathSize = 255, 1024
)

var (
	errLink    = fault.New(fault.InvalidRequest, "It is a link or lies behind one, and links are not followed. Put a copy in its place")
	errSpecial = fault.New(fault.InvalidRequest, "It is not an ordinary file")
	errLarge   = fault.New(fault.InvalidRequest, "It is larger than %d MiB", maxFileSize>>20)
)

// reader reads a home, and keeps the files that it used.
type reader struct {
	files fs.FS
	// dir is where the home is, if that is known, and top the name of its settings.
	dir, top  string
	used      map[string]string
	omissions []Omission
}

func newReader(files fs.FS, dir, top string) *reader {
	return &reader{files: files, dir: strings.TrimSuffix(dir, "/"), top: top, used: map[string]string{}}
}

func (r *reader) read(ctx context.Context) (c Contents, err error) {
	if c.Settings, err = r.settings(); err != nil {
		return c, err
	}
	if c.Agents, err = r.residents(c.Settings); err != nil {
		return c, err
	}
	// Settings under another name may lie among files that have nothing to do with them.
	if r.top == settingsFile {
		if c.Variables, err = r.variables(); err != nil {
			return c, err
		}
		c.secretFiles = r.secretFiles(c.Settings)
		r.profiles(ctx, c.Agents)
		r.workspaces(ctx, c.Settings, c.Agents)
		r.noteState(c.Agents)
	}
	c.Omissions = r.omissions
	return c, ctx.Err()
}

func (r *reader) source() Source {
	if text, read := r.used[r.top]; read {
		delete(r.used, r.top)
		r.used[settingsFile] = text
	}
	return Source{Files: r.used, Dir: r.dir, Skipped: r.omissions}
}

// stat refuses a link anywhere in the path.
func (r *reader) stat(name string) (info fs.FileInfo, err error) {
	var reached string
	for element := range strings.SplitSeq(name, "/") {
		reached = path.Join(reached, element)
		if info, err = fs.Lstat(r.files, reached); err != nil {
			return nil, err
		} else if info.Mode()&fs.ModeSymlink != 0 {
			return nil, errLink
		}
	}
	return info, nil
}

func (r *reader) open(name string) (fs.File, error) {
	if info, err := r.stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errSpecial
	}
	return r.files.Open(name)
}

// text returns a file in its plain form. It need not be UTF-8 yet, so that the
// caller can say where it stops being that.
func (r *reader) text(name string) (string, error) {
	file, err := r.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// Twice the limit leaves room for CRLF line ends.
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, textunicode.BOMOverride(transform.Nop)), 2*maxFileSize+1))
	text := plaintext.Normalize(string(content))
	if len(text) > maxFileSize {
		return "", errLarge
	}
	return text, err
}

func isText(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

// isPlainPath is true of a name that every file system can hold, and a report can show.
func isPlainPath(name string) bool {
	isOdd := func(c rune) bool { return c == '\\' || unicode.IsControl(c) }
	isLong := func(element string) bool { return len(element) > maxNameSize }
	return name != "." && len(name) <= maxPathSize && utf8.ValidString(name) &&
		!strings.ContainsFunc(name, isOdd) && !slices.ContainsFunc(strings.Split(name, "/"), isLong)
}

// locate finds in the home what its settings call written. Relative paths start
// at from. Nothing outside the home is ever found.
func (r *reader) locate(written, from string) (name string, inside bool) {
	written = strings.ReplaceAll(strings.TrimSpace(written), `\`, "/")
	hasDrive := len(written) > 1 && written[1] == ':'
	if !path.IsAbs(written) && !strings.HasPrefix(written, "~") && !hasDrive {
		name = path.Join(from, written)
		return name, fs.ValidPath(name) && name != "."
	}
	elements := strings.Split(path.Clean(written), "/")
	for i := range len(elements) - 1 {
		if r.isHome(elements[:i+1]) {
			name = path.Join(elements[i+1:]...)
			return name, fs.ValidPath(name)
		}
	}
	return "", false
}

// isHome goes by name too, since a home may have been copied from another machine.
func (r *reader) isHome(elements []string) bool {
	const usual = ".openclaw"
	written, last, own := strings.Join(elements, "/"), elements[len(elements)-1], path.Base(r.dir)
	if below, isTilde := strings.CutPrefix(written, "~/"); r.dir != "" && (written == r.dir || isTilde && strings.HasSuffix(r.dir, "/"+below)) {
		return true
	}
	return last == own && strings.HasPrefix(own, usual) || !strings.HasPrefix(own, usual) && strings.HasPrefix(last, usual)
}

func (r *reader) note(what, reason string, agents ...string) { r.omit(Omission{agents, what, reason}) }

// omit keeps the first reason for each thing. A server reads again what a client
// has read, and knows less about why something is missing.
func (r *reader) omit(o Omission) {
	o.What, o.Reason = naming.Shorten(strings.ToValidUTF8(o.What, "?"), maxPathSize), naming.Shorten(o.Reason, maxPathSize)
	switch {
	case len(r.omissions) > maxOmissions:
	case slices.ContainsFunc(r.omissions, func(known Omission) bool { return known.What == o.What && slices.Equal(known.Agents, o.Agents) }):
	case len(r.omissions) == maxOmissions:
		r.omissions = append(r.omissions, Omission{What: "More files", Reason: "Too many are left out to list each"})
	default:
		r.omissions = append(r.omissions, o)
	}
}
