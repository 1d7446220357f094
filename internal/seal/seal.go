// Package seal encrypts what Berth must keep secret at rest.
//
// Keep a sealed value in a column whose name starts with "sealed", and seal it
// for its row's primary key. That is how a change of master key finds it.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	jsonv2 "github.com/go-json-experiment/json"
)

// Sealer uses keys derived from the master key, one for each purpose.
type Sealer struct {
	aead cipher.AEAD
	// lasting is the digest key and then the cookie key. They come from the first
	// master key and outlive it, because a digest cannot be made again without its input.
	lasting [2 * keySize]byte
}

// New derives a Sealer from a first master key.
func New(master Key) (*Sealer, error) {
	keys, err := hkdf.Key(sha256.New, master[:], nil, "berth: seal, digest, cookie", 3*keySize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:keySize])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	return &Sealer{aead: aead, lasting: [2 * keySize]byte(keys[keySize:])}, nil
}

// Under returns a Sealer that seals with another master key, and makes the same
// digests and cookies.
func (s *Sealer) Under(master Key) (*Sealer, error) {
	next, err := New(master)
	if err != nil {
		return nil, err
	}
	next.lasting = s.lasting
	return next, nil
}

// KeyCheck is what [Unlock] needs besides the master key.
func (s *Sealer) KeyCheck(id string) []byte { return s.Seal(id, s.lasting[:]) }

// Unlock returns the Sealer that made keyCheck, if master is its key.
func Unlock(master Key, id string, keyCheck []byte) (*Sealer, error) {
	s, err := New(master)
	if err != nil {
		return nil, err
	}
	lasting, err := s.Open(id, keyCheck)
	if err != nil {
		return nil, err
	}
	copy(s.lasting[:], lasting)
	return s, nil
}

// Seal encrypts plain for the record with the given ID. Copied into another
// record, the result does not open.
func (s *Sealer) Seal(id string, plain []byte) []byte {
	return s.aead.Seal(nil, nil, plain, []byte(id))
}

// Open reverses [Sealer.Seal].
func (s *Sealer) Open(id string, sealed []byte) ([]byte, error) {
	plain, err := s.aead.Open(nil, nil, sealed, []byte(id))
	if err != nil {
		return nil, fmt.Errorf("unseal %s: %w", id, err)
	}
	return plain, nil
}

// SealJSON seals the JSON form of value.
func (s *Sealer) SealJSON(id string, value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return s.Seal(id, plain), nil
}

// OpenJSON reverses [Sealer.SealJSON].
func (s *Sealer) OpenJSON(id string, sealed []byte, into any) error {
	plain, err := s.Open(id, sealed)
	if err != nil {
		return err
	}
	// Each request of the form opens its draft, so this is the faster decoder.
	return jsonv2.Unmarshal(plain, into)
}

// Digest lets Berth recognise an input again without keeping it. It is keyed,
// so the database alone cannot be used to guess at a Secret.
func (s *Sealer) Digest(parts ...string) string {
	mac := hmac.New(sha256.New, s.lasting[:keySize])
	for _, part := range parts {
		_, _ = fmt.Fprintf(mac, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(mac.Sum(nil))
}

// CookieKey signs the console's session cookie.
func (s *Sealer) CookieKey() []byte { return s.lasting[keySize:] }
