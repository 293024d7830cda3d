// Package skills lays a Provider's skills out for its agent, and lists them beside the agent's own
// skills and commands.
package skills

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"bobbin.dev/bobbin/artifact/textfile"
	"bobbin.dev/bobbin/bridgepod/layout"
	"bobbin.dev/bobbin/protocol"
)

const skillFile = "SKILL.md"

// One archive unpacks to no more than this.
const (
	maxArchiveBytes   = 64 << 20
	maxArchiveEntries = 10_000
)

// isSkillName reports whether name is valid for a skill. A regexp with Unicode classes would cost each pod
// megabytes.
func isSkillName(name string) bool {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("._-", r)
	}
	return name != "" && len(name) <= maxName && name[0] != '.' && !strings.ContainsFunc(name, odd)
}

// Inject copies every source's skills into one root under dir. They become plain files, since some
// agents skip the links that a mounted ConfigMap is made of.
func Inject(dir string, sources []layout.Skill) (protocol.SkillRoot, error) {
	root := protocol.SkillRoot{ID: "provider", Path: filepath.Join(dir, "skills")}
	staging := filepath.Join(dir, "skills-staging")
	defer os.RemoveAll(staging)
	if err := errors.Join(os.MkdirAll(root.Path, 0o755), os.MkdirAll(staging, 0o755)); err != nil {
		return protocol.SkillRoot{}, err
	}
	for _, source := range sources {
		if err := inject(&root, source, filepath.Join(staging, source.Name)); err != nil {
			return protocol.SkillRoot{}, fmt.Errorf("skill %s: %w", source.Name, err)
		}
	}
	return root, nil
}

func inject(root *protocol.SkillRoot, source layout.Skill, stage string) error {
	err := os.Mkdir(stage, 0o755)
	if err == nil && source.Archive != "" {
		err = unpack(source.Archive, stage)
	} else if err == nil {
		err = copyMount(source.Dir, stage)
	}
	if err != nil {
		return err
	}
	before := len(root.Skills)
	err = filepath.WalkDir(stage, func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		matter, err := cleanSkillFile(filepath.Join(folder, skillFile))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(entry.Name(), skillFile), err)
		}
		name := entry.Name()
		if source.Archive != "" && isSkillName(matter.name) {
			name = matter.name
		}
		if err := os.Rename(folder, filepath.Join(root.Path, name)); errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("two skills are named %q", name)
		} else if err != nil {
			return err
		}
		root.Skills = append(root.Skills, protocol.Skill{Name: name, Description: cmp.Or(matter.description, name)})
		return fs.SkipDir
	})
	if err == nil && len(root.Skills) == before {
		return errors.New("it has no " + skillFile)
	}
	return err
}

// cleanSkillFile saves a skill again as plain UTF-8, which is what agents expect.
func cleanSkillFile(path string) (frontMatter, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return frontMatter{}, err
	}
	text, err := textfile.Decode(content)
	if err != nil {
		return frontMatter{}, fmt.Errorf("it %w", err)
	} else if strings.TrimSpace(text) == "" {
		return frontMatter{}, errors.New("it is empty")
	}
	return parseFrontMatter(text[:min(len(text), maxHead)]), os.WriteFile(path, []byte(text), 0o644)
}

// copyMount copies a ConfigMap's keys. Names that start with ".." are the kubelet's own.
func copyMount(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "..") {
			continue
		}
		content, err := os.ReadFile(filepath.Join(from, entry.Name()))
		if err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if text, err := textfile.Decode(content); err == nil && strings.HasPrefix(text, "#!") {
			content = []byte(text) // The kernel takes neither a mark nor CRLF.
		}
		if bytes.HasPrefix(content, []byte("#!")) { // A ConfigMap keeps no modes.
			mode = 0o755
		}
		if err := os.WriteFile(filepath.Join(to, entry.Name()), content, mode); err != nil {
			return err
		}
	}
	return nil
}

func unpack(path, dir string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return fmt.Errorf("its artifact is not a .tar.gz: %w", err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	archive := tar.NewReader(plain)
	room := int64(maxArchiveBytes)
	for entries := 1; ; entries++ {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("its artifact is not a .tar.gz: %w", err)
		case entries > maxArchiveEntries || header.Size > room:
			return fmt.Errorf("its archive holds more than %d MiB or %d entries", maxArchiveBytes>>20, maxArchiveEntries)
		}
		room -= header.Size
		if err := unpackEntry(root, header, archive); err != nil {
			return fmt.Errorf("unpacking %q: %w", header.Name, err)
		}
	}
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader {
		return nil
	} else if header.Typeflag != tar.TypeReg {
		return errors.New("it is not a plain file; pack links with tar --dereference --hard-dereference")
	}
	if err := root.MkdirAll(filepath.Dir(header.Name), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|fs.FileMode(header.Mode&0o111))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
