package workspace

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"

	"bobbin.dev/bobbin/bridgepod/stream"
	"bobbin.dev/bobbin/bridgepod/uplink"
)

// sidecarClient reaches the sidecar's loopback address, whatever HTTP proxy is set.
var sidecarClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true}}

func (v *Volume) ownParts(thread string) []part {
	return []part{{name: "workspace", path: v.Path(thread)}, {name: "base", path: v.Path(thread) + baseSuffix}}
}

func (v *Volume) allParts(thread string) []part {
	return append(v.ownParts(thread),
		part{name: HomeDir, path: filepath.Join(v.Root, HomeDir)},
		part{name: DataDir, path: filepath.Join(v.Root, DataDir)})
}

// produce runs write beside its reader, which gets write's error in place of the end.
func produce(write func(io.Writer) error) *io.PipeReader {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(write(writer)) }()
	return reader
}

func (v *Volume) copy(ctx context.Context, from, to string) error {
	ctx, cancel := within(ctx, transferLimit)
	defer cancel()
	if err := checkThread(from); err != nil {
		return err
	}
	if err := v.requirePrepared(from); err != nil {
		return err
	}
	archive := produce(func(w io.Writer) error { return pack(ctx, w, v.ownParts(from)) })
	defer archive.Close()
	if err := unpack(archive, v.ownParts(to)); err != nil {
		return fmt.Errorf("copying the workspace: %w", err)
	}
	return nil
}

func (v *Volume) export(ctx context.Context, thread, url string) error {
	ctx, cancel := within(ctx, transferLimit)
	defer cancel()
	if err := v.requirePrepared(thread); err != nil {
		return err
	}
	archive := produce(func(w io.Writer) error {
		compressor, _ := gzip.NewWriterLevel(&boundedWriter{Writer: w, room: stream.MaxTransfer}, gzip.BestSpeed)
		if err := pack(ctx, compressor, v.allParts(thread)); err != nil {
			return err
		}
		return compressor.Close()
	})
	defer archive.Close()
	if err := exchange(ctx, http.MethodPut, url, archive, func(io.Reader) error { return nil }); err != nil {
		return fmt.Errorf("uploading the workspace: %w", err)
	}
	return nil
}

func (v *Volume) download(ctx context.Context, thread, url string) error {
	ctx, cancel := within(ctx, transferLimit)
	defer cancel()
	err := exchange(ctx, http.MethodGet, url, nil, func(body io.Reader) error {
		archive, err := gzip.NewReader(body)
		if err != nil {
			return err
		}
		return unpack(archive, v.allParts(thread))
	})
	if err != nil {
		return fmt.Errorf("downloading the workspace: %w", err)
	}
	return nil
}

func exchange(ctx context.Context, method, url string, body io.Reader, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return err
	}
	response, err := sidecarClient.Do(request)
	if err != nil {
		return errors.Unwrap(err) // The sidecar's address would tell a reader nothing.
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return uplink.Refusal(response)
	}
	return read(response.Body)
}

type boundedWriter struct {
	io.Writer
	room int64
}

func (b *boundedWriter) Write(data []byte) (int, error) {
	if b.room -= int64(len(data)); b.room < 0 {
		return 0, fmt.Errorf("the compressed copy is over the limit of %d GiB", stream.MaxTransfer>>30)
	}
	return b.Writer.Write(data)
}
