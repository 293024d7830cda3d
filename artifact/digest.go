package artifact

import (
	"crypto/sha256"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// MaxBytes is the size of the largest file.
const MaxBytes = 256 << 20

const digestPrefix = "sha256:"

var digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// Want identifies a file by its content. A source's bytes are used only if they match.
type Want struct {
	Digest string
	// ByteLength is checked unless it is 0.
	ByteLength int64
}

// Digest returns a file's digest.
func Digest(file []byte) string { return fmt.Sprintf("%s%x", digestPrefix, sha256.Sum256(file)) }

// NormalizeDigest returns digest in lower case, or an error if it is none.
func NormalizeDigest(digest string) (string, error) {
	digest = strings.ToLower(strings.TrimSpace(digest))
	if !digestPattern.MatchString(digest) {
		return "", fmt.Errorf("%w: the digest must be sha256: and 64 hexadecimal digits", ErrInvalid)
	}
	return digest, nil
}

// copyVerified copies a file and fails unless it has the digest.
func copyVerified(to io.Writer, from io.Reader, digest string) error {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(to, hash), io.LimitReader(from, MaxBytes+1))
	if err != nil {
		return fmt.Errorf("copying the file: %w", err)
	}
	if size > MaxBytes {
		return ErrTooLarge
	}
	if actual := fmt.Sprintf("%s%x", digestPrefix, hash.Sum(nil)); actual != digest {
		return &MismatchError{Want: Want{Digest: digest}, Digest: actual, ByteLength: size}
	}
	return nil
}
