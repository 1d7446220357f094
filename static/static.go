// Package static embeds the console's stylesheets, scripts and icon.
package static

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"sync"
)

// Files holds every asset, as it is served.
//
//go:embed css js third_party icon.svg
var Files embed.FS

// Version changes whenever an asset does. It is part of each asset's URL, so
// browsers may keep them for good.
var Version = sync.OnceValue(func() string {
	sum := sha256.New()
	// Reading embedded files cannot fail; a directory just has no content.
	_ = fs.WalkDir(Files, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := Files.ReadFile(path)
		sum.Write(content)
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil)[:6])
})
