package devcluster

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// findRaces gives the first report in each log of a program that was built with the race detector.
// Its exit code would not do, since most of the cluster's processes end by a signal.
func (c *Cluster) findRaces() error {
	own, _ := filepath.Glob(c.path("*.log"))
	pods, _ := filepath.Glob(c.path("pods/*/*/*.log"))
	var races []error
	for _, path := range append(own, pods...) {
		log, _ := os.ReadFile(path)
		if _, rest, found := bytes.Cut(log, []byte("WARNING: DATA RACE")); found {
			report, _, _ := bytes.Cut(rest, []byte("=================="))
			races = append(races, fmt.Errorf("a data race in %s:%s", path, report))
		}
	}
	return errors.Join(races...)
}
