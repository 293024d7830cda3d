package artifact

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"bobbin.dev/bobbin/artifact/textfile"
)

// keychain maps a registry, with or without a path, to its login.
type keychain map[string]authn.AuthConfig

// Keychain returns the logins in the .dockerconfigjson values of pull Secrets.
// The most specific entry for a repository wins, and then the first Secret.
// Credential helpers are never run.
func Keychain(dockerConfigs ...[]byte) (authn.Keychain, error) {
	logins := keychain{}
	for i, data := range dockerConfigs {
		var config struct {
			Auths map[string]authn.AuthConfig `json:"auths"`
		}
		text := textfile.Clean(data)
		err := json.Unmarshal([]byte(text), &config)
		// The decoder's own error could quote a password.
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			line := 1 + strings.Count(text[:min(len(text), int(syntax.ByteOffset))], "\n")
			return nil, fmt.Errorf("%w: pull secret %d is not valid JSON, at line %d", ErrInvalid, i+1, line)
		}
		if err != nil || config.Auths == nil {
			return nil, fmt.Errorf(`%w: pull secret %d is not a Docker config with "auths"`, ErrInvalid, i+1)
		}
		for server, login := range config.Auths {
			if _, taken := logins[normalizeServer(server)]; !taken {
				logins[normalizeServer(server)] = login
			}
		}
	}
	return logins, nil
}

func normalizeServer(server string) string {
	server = strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(server), "https://"), "http://")
	host, path, _ := strings.Cut(strings.TrimSuffix(server, "/"), "/")
	host = strings.ToLower(host)
	if host == "docker.io" || host == "registry-1.docker.io" {
		host = name.DefaultRegistry
	}
	if path == "" || path == "v1" || path == "v2" {
		return host
	}
	return host + "/" + path
}

// Resolve implements authn.Keychain.
func (k keychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	scope := target.String()
	for {
		if login, ok := k[scope]; ok {
			return authn.FromConfig(login), nil
		}
		i := strings.LastIndexByte(scope, '/')
		if i < 0 {
			return authn.Anonymous, nil
		}
		scope = scope[:i]
	}
}
