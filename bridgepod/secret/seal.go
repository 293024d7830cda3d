package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"bobbin.dev/bobbin/assembler/mask"
)

// A Sealer lets values outlive their pod. A workspace can hold a value long after its Secret has changed
// or has left the Provider, so the sidecar seals each value and the shim keeps it on the volume. The next
// pod's sidecar opens them again. The bridge container never has the key.
type Sealer struct {
	aead    cipher.AEAD
	nameKey []byte
}

// NewSealer derives its keys from a text that cannot be guessed.
func NewSealer(key string) (*Sealer, error) {
	keys, err := hkdf.Key(sha256.New, []byte(key), nil, "bobbin masked values 1", 64)
	if err != nil {
		return nil, fmt.Errorf("deriving the keys for masked values: %w", err)
	}
	block, err := aes.NewCipher(keys[:32])
	if err != nil {
		return nil, fmt.Errorf("making the cipher for masked values: %w", err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, fmt.Errorf("making the cipher for masked values: %w", err)
	}
	return &Sealer{aead: aead, nameKey: keys[32:]}, nil
}

// Seal returns the contents of a file for each value that is long enough to mask. A value always gets the
// same file name, so that sealing it again adds nothing.
func (s *Sealer) Seal(values []string) map[string][]byte {
	files := map[string][]byte{}
	for _, value := range values {
		if len(value) >= mask.MinLength {
			name := hmac.New(sha256.New, s.nameKey)
			name.Write([]byte(value))
			files[hex.EncodeToString(name.Sum(nil)[:16])] = s.aead.Seal(nil, nil, []byte(value), nil)
		}
	}
	return files
}

// Open returns the values of the files. It skips a file that is damaged, or was sealed with another key.
func (s *Sealer) Open(files map[string][]byte) []string {
	var values []string
	for _, sealed := range files {
		if value, err := s.aead.Open(nil, nil, sealed, nil); err == nil {
			values = append(values, string(value))
		}
	}
	return values
}
