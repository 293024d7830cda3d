package artifact

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

// FetchTimeout bounds one fetch, from the first request to the last byte.
const FetchTimeout = 5 * time.Minute

// Cache keeps verified files on disk by digest. It is safe for concurrent use
// by one process.
//
//	sha256/HEX/file      the bytes
//	sha256/HEX/from-KEY  a source that has supplied them
//	incoming/            fetches under way
type Cache struct {
	files, incoming string
	network         network
	timeout         time.Duration
	fetches         singleflight.Group

	mu sync.Mutex
	// intact holds the digests whose file this process has hashed.
	intact map[string]bool
}

// NewCache opens the cache in dir, creating it if need be.
func NewCache(dir string) (*Cache, error) {
	c := &Cache{
		files: filepath.Join(dir, "sha256"), incoming: filepath.Join(dir, "incoming"),
		network: systemNetwork(), timeout: FetchTimeout, intact: map[string]bool{},
	}
	if err := errors.Join(os.RemoveAll(c.incoming), os.MkdirAll(c.incoming, 0o700), os.MkdirAll(c.files, 0o700)); err != nil {
		return nil, fmt.Errorf("opening the artifact cache: %w", err)
	}
	return c, nil
}

func (c *Cache) path(digest, name string) string {
	return filepath.Join(c.files, strings.TrimPrefix(digest, digestPrefix), name)
}

// Has reports whether the file is on disk. That does not show that a caller
// may use it; only Ensure does.
func (c *Cache) Has(digest string) bool {
	file, err := c.Open(digest)
	return err == nil && file.Close() == nil
}

// Open opens a cached file. A missing one gives fs.ErrNotExist.
func (c *Cache) Open(digest string) (*os.File, error) {
	digest, err := NormalizeDigest(digest)
	if err != nil {
		return nil, err
	}
	return os.Open(c.path(digest, "file"))
}

// Ensure makes sure that the cache has the wanted file and that source has
// supplied it, now or earlier, and returns its size. Calls for one digest and
// source share a fetch, which goes on if they give up waiting.
func (c *Cache) Ensure(ctx context.Context, want Want, source Source) (size int64, err error) {
	want.Digest, err = NormalizeDigest(want.Digest)
	if err != nil {
		return 0, err
	}
	if want.ByteLength > MaxBytes {
		return 0, ErrTooLarge
	}
	var result singleflight.Result
	select {
	case <-ctx.Done():
		return 0, ctx.Err()
	case result = <-c.fetches.DoChan(want.Digest+source.key, func() (any, error) {
		return c.ensure(context.WithoutCancel(ctx), want.Digest, source)
	}):
	}
	if mismatch, ok := errors.AsType[*MismatchError](result.Err); ok {
		return 0, &MismatchError{Want: want, Digest: mismatch.Digest, ByteLength: mismatch.ByteLength}
	}
	if result.Err != nil {
		return 0, result.Err
	}
	size = result.Val.(int64)
	if want.ByteLength != 0 && size != want.ByteLength {
		return 0, &MismatchError{Want: want, Digest: want.Digest, ByteLength: size}
	}
	return size, nil
}

func (c *Cache) ensure(ctx context.Context, digest string, source Source) (int64, error) {
	if _, err := os.Stat(c.path(digest, "from-"+source.key)); err != nil || !c.isIntact(digest) {
		if err := c.fetch(ctx, digest, source); err != nil {
			return 0, err
		}
	}
	info, err := os.Stat(c.path(digest, "file"))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// isIntact hashes a file once per process, so a damaged one is fetched again.
func (c *Cache) isIntact(digest string) bool {
	file, err := c.Open(digest)
	if err != nil {
		return false
	}
	defer file.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.intact[digest] {
		c.intact[digest] = copyVerified(io.Discard, file, digest) == nil
	}
	return c.intact[digest]
}

func (c *Cache) fetch(ctx context.Context, digest string, source Source) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	transport := c.network.transport()
	defer transport.CloseIdleConnections()
	err := source.offer(ctx, transport, digest, func(file io.Reader) error { return c.store(file, digest, source) })
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("not done after %s: %w", c.timeout, ctx.Err())
	}
	if err != nil && source.name != "" {
		return fmt.Errorf("fetching %s: %w", source.name, err)
	}
	return err
}

func (c *Cache) store(from io.Reader, digest string, source Source) error {
	file, err := os.CreateTemp(c.incoming, "")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := copyVerified(file, from, digest); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := os.MkdirAll(c.path(digest, ""), 0o700); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), c.path(digest, "file")); err != nil {
		return err
	}
	c.intact[digest] = true
	return os.WriteFile(c.path(digest, "from-"+source.key), nil, 0o600)
}

// Prune deletes every file whose digest is not in keep. Open files stay readable.
func (c *Cache) Prune(keep []string) error {
	kept := map[string]bool{}
	for _, digest := range keep {
		if digest, err := NormalizeDigest(digest); err == nil {
			kept[digest] = true
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entries, err := os.ReadDir(c.files)
	for _, entry := range entries {
		if digest := digestPrefix + entry.Name(); !kept[digest] {
			delete(c.intact, digest)
			err = errors.Join(err, os.RemoveAll(c.path(digest, "")))
		}
	}
	return err
}
