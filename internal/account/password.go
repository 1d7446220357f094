package account

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

// passwordHash is an Argon2id hash with the settings that made it.
type passwordHash struct {
	memoryKiB, passes uint32
	salt, key         []byte
}

const hashFormat = "argon2id m=%d t=%d salt=%x key=%x"

// hashing bounds the memory that a flood of sign-ins can take.
var hashing = make(chan struct{}, 2)

// newHash has OWASP's recommended settings, and no key until one is derived.
func newHash() passwordHash {
	return passwordHash{memoryKiB: 19 << 10, passes: 2, salt: []byte(rand.Text())}
}

func hashPassword(password string) string {
	h := newHash()
	return fmt.Sprintf(hashFormat, h.memoryKiB, h.passes, h.salt, h.derive(password))
}

// passwordMatches takes as long for an empty hash as for a real one, so that
// timing does not show which accounts exist.
func passwordMatches(stored, password string) bool {
	var h passwordHash
	if _, err := fmt.Sscanf(stored, hashFormat, &h.memoryKiB, &h.passes, &h.salt, &h.key); err != nil {
		h = newHash()
	}
	return subtle.ConstantTimeCompare(h.derive(password), h.key) == 1
}

func (h passwordHash) derive(password string) []byte {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	// Keyboards differ in how they compose accents.
	return argon2.IDKey([]byte(norm.NFKC.String(password)), h.salt, h.passes, h.memoryKiB, 1, 32)
}
