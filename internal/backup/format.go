// Package backup writes an Installation to one file, and brings it back.
//
// The file is a tar archive, compressed with Zstandard: a manifest, a snapshot of
// the database, and the directories of the Agents that the snapshot knows, if
// they are in the data directory. A signature of all that follows in a frame which
// decompressors skip, so ordinary tools can read a backup.
//
// The signature depends on the master key, so only someone who has that can make
// a file that [Restore] accepts.
package backup

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"time"

	"berth/internal/installation"
	"berth/internal/seal"
)

// layout counts changes to the file itself. The database has its own format.
const layout = 1

const (
	manifestName = "berth-backup.json"
	maxManifest  = 64 << 10
	// window is what compressing, and so decompressing, may keep in memory.
	window = 8 << 20
)

const (
	privateDir  = 0o700
	privateFile = 0o600
)

// manifest is the archive's first file.
type manifest struct {
	Layout     int       `json:"layout"`
	DataFormat int64     `json:"dataFormat"`
	Version    string    `json:"version"`
	TakenAt    time.Time `json:"takenAt"`
	// DataDir is where the Installation was, as its Agents knew it.
	DataDir        string `json:"dataDir"`
	InstallationID string `json:"installationId"`
	KeyCheck       []byte `json:"keyCheck"`
}

// Summary describes a backup.
type Summary struct {
	TakenAt time.Time
	// Bytes is the size of its files before compression.
	Bytes int64
	// Venue is where the Installation has its Agents.
	Venue installation.Venue
}

// Warn hears of each file of an Agent's that could not be carried over exactly.
// Both strings can hold the Agent's own text.
type Warn func(path, reason string)

// trailerSize is that of a skippable frame's magic number and length, and the signature.
const trailerSize = 4 + 4 + sha256.Size

func newSigner(sealer *seal.Sealer) hash.Hash {
	return hmac.New(sha256.New, []byte(sealer.Digest("backup signature")))
}

// trailer ends a file whose other bytes have all gone through signer.
func trailer(signer hash.Hash) []byte {
	const skippableFrame = 0x184D2A50
	frame := binary.LittleEndian.AppendUint32(nil, skippableFrame)
	return signer.Sum(binary.LittleEndian.AppendUint32(frame, sha256.Size))
}
