package main

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"bobbin.dev/bobbin/api/v1alpha1"
)

// artifactFetch times a BridgeArtifact from its creation to Ready, beside a download that is hashed and synced.
func artifactFetch(r *rig) {
	for _, mebibytes := range []int{1, 20, 200} {
		var ours, limit []time.Duration
		for round := range 3 {
			file := make([]byte, mebibytes<<20)
			must(rand.Read(file))
			pushed := must(r.Push(r.ctx, fmt.Sprint("a", mebibytes, "-", round), file))
			limit = append(limit, timed(func() {
				r.download(fmt.Sprintf("http://%s/v2/bridges/%s/blobs/%s", r.Registry, pushed.Name, pushed.Digest))
			}))
			object := pushed.Object(r.namespace)
			ours = append(ours, timed(func() {
				r.create(object)
				r.poll(object, func() bool { return meta.IsStatusConditionTrue(object.Status.Conditions, v1alpha1.ConditionReady) })
			}))
		}
		took, least := quantile(ours, 0.5), quantile(limit, 0.5)
		r.report(result{work: fmt.Sprintf("An artifact of %d MiB, to `Ready`", mebibytes), ours: ms(took), beside: ms(least) + ": download, hash and sync it", ratio: over(took, least)})
	}
}

func (r *rig) download(url string) {
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(r.ctx, http.MethodGet, url, nil)))
	check(err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		panic(url + ": " + response.Status)
	}
	file := must(os.Create(filepath.Join(r.Dir, "download")))
	defer file.Close()
	must(io.Copy(io.MultiWriter(file, sha256.New()), response.Body))
	check(file.Sync())
}
