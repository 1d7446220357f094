package seal

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const keySize = 32

// Key is a master key.
type Key [keySize]byte

// ParseKey reads a key written as 64 hexadecimal digits.
func ParseKey(text string) (Key, error) {
	raw, err := hex.DecodeString(strings.TrimSpace(text))
	if err != nil || len(raw) != keySize {
		return Key{}, errors.New("a master key must be 64 hexadecimal digits")
	}
	return Key(raw), nil
}

// ReadKey reads the key file at path.
func ReadKey(path string) (Key, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Key{}, err
	}
	key, err := ParseKey(string(text))
	if err != nil {
		return Key{}, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// CreateKey writes a new key to path, whole and durably, for its owner's eyes
// only. It never replaces an existing file.
func CreateKey(path string) (Key, error) {
	var key Key
	_, _ = rand.Read(key[:]) // Never fails.

	staged, err := os.CreateTemp(filepath.Dir(path), ".key-")
	if err != nil {
		return Key{}, err
	}
	defer os.Remove(staged.Name())
	_, err = fmt.Fprintf(staged, "%x\n", key)
	if err := errors.Join(err, staged.Sync(), staged.Close()); err != nil {
		return Key{}, err
	}
	if err := os.Link(staged.Name(), path); err != nil {
		return Key{}, err
	}
	return key, syncName(path)
}

// MoveKey puts one key file in the place of another, at once and durably.
func MoveKey(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return syncName(to)
}

func syncName(path string) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
