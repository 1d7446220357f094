package openclaw

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const connectMethod = "connect"

// vouchFor puts the gateway's token in a browser's connect request.
//
// The gateway admits its Control UI only as a device that has signed the token,
// which the browser cannot do. So Berth signs, with a key that stands for that
// browser's own and cannot be worked out without the token.
func vouchFor(connect, challenge []byte, token string) ([]byte, error) {
	var asked struct {
		Payload struct {
			Nonce string `json:"nonce"`
			Time  int64  `json:"ts"`
		} `json:"payload"`
	}
	var claimed struct {
		Method string `json:"method"`
		Params struct {
			Client struct{ ID, Mode, Platform, DeviceFamily string } `json:"client"`
			Device struct{ ID string }                               `json:"device"`
			Scopes []string                                          `json:"scopes"`
		} `json:"params"`
	}
	request, err := decodeValues(connect)
	if errors.Join(err, json.Unmarshal(challenge, &asked), json.Unmarshal(connect, &claimed)) != nil || claimed.Method != connectMethod {
		return nil, errors.New("the socket did not open with a challenge and a connect request")
	}

	// The gateway ties a device to its platform, and would have a change approved by hand.
	client := claimed.Params.Client
	browser := fmt.Sprintf("%q", []string{claimed.Params.Device.ID, client.Platform, client.DeviceFamily})
	seed, err := hkdf.Key(sha256.New, []byte(token), nil, browser, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	public := key.Public().(ed25519.PublicKey)
	fingerprint := sha256.Sum256(public)
	id := hex.EncodeToString(fingerprint[:])
	statement := fmt.Appendf(nil, "v2|%s|%s|%s|operator|%s|%d|%s|%s",
		id, client.ID, client.Mode, strings.Join(claimed.Params.Scopes, ","), asked.Payload.Time, token, asked.Payload.Nonce)

	params := section(request, "params")
	params["role"], params["auth"] = "operator", object{"token": token}
	params["device"] = object{
		"id": id, "nonce": asked.Payload.Nonce, "signedAt": asked.Payload.Time,
		"publicKey": base64.RawURLEncoding.EncodeToString(public),
		"signature": base64.RawURLEncoding.EncodeToString(ed25519.Sign(key, statement)),
	}
	return json.Marshal(request)
}

// withoutDeviceTokens takes out of the gateway's greeting the credentials that it
// issues to a device. Any other frame stays as it is.
func withoutDeviceTokens(frame []byte) []byte {
	if !bytes.Contains(frame, []byte(`"hello-ok"`)) {
		return frame
	}
	reply, _ := decodeValues(frame)
	auth, ok := lookup(reply, "payload", "auth").(object)
	if !ok {
		return frame
	}
	delete(auth, "deviceToken")
	delete(auth, "deviceTokens")
	frame, _ = json.Marshal(reply) // What was decoded always encodes.
	return frame
}
