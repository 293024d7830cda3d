package artifact

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// The permanent errors, besides MismatchError.
var (
	ErrInvalid  = errors.New("invalid artifact")
	ErrTooLarge = fmt.Errorf("the file is larger than %d MiB", MaxBytes>>20)
	ErrRefused  = errors.New("refused address")
)

// MismatchError says that a source holds other bytes than the wanted ones.
type MismatchError struct {
	Want Want
	// Digest and ByteLength are those of the source's file.
	Digest     string
	ByteLength int64
}

// WrongDigest reports whether the content differs. It is false if only the length is wrong.
func (e *MismatchError) WrongDigest() bool { return e.Digest != e.Want.Digest }

func (e *MismatchError) Error() string {
	var faults []string
	if e.WrongDigest() {
		faults = append(faults, fmt.Sprintf("digest mismatch: want %s, got %s", e.Want.Digest, e.Digest))
	}
	if e.Want.ByteLength != 0 && e.Want.ByteLength != e.ByteLength {
		faults = append(faults, fmt.Sprintf("length mismatch: want %d bytes, got %d", e.Want.ByteLength, e.ByteLength))
	}
	return strings.Join(faults, "; ")
}

// StatusError is an HTTP status with which a server refused a download.
type StatusError struct{ Code int }

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code)))
}

// IsPermanent reports whether trying again is pointless until someone changes
// the artifact or what its source holds. A missing file or a refused login is
// not permanent: a push or a grant may be under way.
func IsPermanent(err error) bool {
	_, mismatch := errors.AsType[*MismatchError](err)
	return mismatch || errors.Is(err, ErrInvalid) || errors.Is(err, ErrTooLarge) || errors.Is(err, ErrRefused)
}

// scrub turns an error from the network into one that is safe to show.
// Libraries quote URLs and response bodies, so only known kinds get through.
func scrub(err error) error {
	if refused, ok := errors.AsType[*refusedError](err); ok {
		return refused
	}
	if status, ok := errors.AsType[*transport.Error](err); ok {
		return &StatusError{status.StatusCode}
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificate
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return dns
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op
	}
	for _, known := range []error{
		context.DeadlineExceeded, context.Canceled, io.ErrUnexpectedEOF, http.ErrSchemeMismatch, errTooManyRedirects,
	} {
		if errors.Is(err, known) {
			return known
		}
	}
	if strings.Contains(err.Error(), "link-local") { // the registry client's own check has no type
		return fmt.Errorf("%w: the registry pointed to a private or link-local address", ErrRefused)
	}
	return errors.New("the server's response could not be used")
}

// scrubbedReader scrubs the errors of a response body.
type scrubbedReader struct{ r io.Reader }

func (s scrubbedReader) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only a bare EOF ends a stream
		err = scrub(err)
	}
	return n, err
}
