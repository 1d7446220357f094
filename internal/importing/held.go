package importing

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"

	"berth/internal/access"
	"berth/internal/fault"
	"berth/internal/legacy"
)

// Hold seals a source for actor alone, so that a page can carry it from the
// preview to the import. Berth stores nothing until then, and the page shows no key.
func (s *Service) Hold(actor access.Actor, source legacy.Source) (string, error) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if err := json.NewEncoder(packer).Encode(source); err != nil {
		return "", err
	}
	if err := packer.Close(); err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString(s.Sealer.Seal(holder(actor), packed.Bytes())), nil
}

// Held reverses [Service.Hold].
func (s *Service) Held(actor access.Actor, held string) (source legacy.Source, err error) {
	packed, err := base64.RawURLEncoding.DecodeString(held)
	if err == nil {
		packed, err = s.Sealer.Open(holder(actor), packed)
	}
	if err != nil {
		return source, fault.Invalid(SourcePath, "This preview can no longer be opened. Choose the home again")
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return source, err
	}
	err = json.NewDecoder(unpacker).Decode(&source)
	return source, err
}

func holder(actor access.Actor) string { return "import by " + actor.ID }
