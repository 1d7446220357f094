package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// DefaultNodeMirror is where the Node project publishes its releases.
const DefaultNodeMirror = "https://nodejs.org/dist"

const (
	checksumsFile     = "SHASUMS256.txt"
	maxChecksumsBytes = 1 << 20
	maxArchiveBytes   = 512 << 20
)

// releaseName is this machine's archive, less its extension, and also the one
// directory inside that archive.
func releaseName() string {
	arch := runtime.GOARCH
	if arch == "amd64" {
		arch = "x64"
	}
	return fmt.Sprintf("node-%s-%s-%s", nodeRelease, runtime.GOOS, arch)
}

// fromNodeRelease is a build step. It unpacks nothing until the archive has
// matched its published checksum.
func (c *Cache) fromNodeRelease(ctx context.Context, dir string) error {
	archiveName := releaseName() + ".tar.gz"
	var checksums bytes.Buffer
	if err := c.download(ctx, checksumsFile, &checksums, maxChecksumsBytes); err != nil {
		return err
	}
	want, ok := findChecksum(checksums.String(), archiveName)
	if !ok {
		return unavailable(nil, "The Node.js mirror does not list %s. Check the mirror's address, or put Node.js %s on the PATH", archiveName, nodeRelease)
	}

	archive, err := os.Create(filepath.Join(dir, archiveName))
	if err != nil {
		return err
	}
	defer os.Remove(archive.Name())
	defer archive.Close()
	digest := sha256.New()
	if err := c.download(ctx, archiveName, io.MultiWriter(archive, digest), maxArchiveBytes); err != nil {
		return err
	}
	if hex.EncodeToString(digest.Sum(nil)) != want {
		return unavailable(nil, "The Node.js download does not match its checksum, so it was discarded. Try again, or use another mirror")
	}

	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	if err := unpack(archive, dir); err != nil {
		return unavailable(err, "The Node.js download could not be unpacked. Check that %s has free space, or use another mirror", c.Dir)
	}
	return os.Rename(filepath.Join(dir, releaseName()), filepath.Join(dir, prefixDir))
}

func findChecksum(checksums, file string) (string, bool) {
	for line := range strings.Lines(checksums) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[1] == file {
			return fields[0], true
		}
	}
	return "", false
}

// download copies at most limit bytes of one of the release's files to w.
func (c *Cache) download(ctx context.Context, file string, w io.Writer, limit int64) error {
	address, err := url.JoinPath(cmp.Or(c.NodeMirror, DefaultNodeMirror), nodeRelease, file)
	if err == nil {
		err = get(ctx, address, w, limit)
	}
	if err != nil {
		return unavailable(err, "Node.js could not be downloaded. Check the network and the mirror's address, or put Node.js %s on the PATH", nodeRelease)
	}
	return nil
}

func get(ctx context.Context, address string, w io.Writer, limit int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", request.URL.Redacted(), response.Status)
	}
	_, err = io.Copy(w, io.LimitReader(response.Body, limit))
	return err
}
