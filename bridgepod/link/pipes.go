package link

import (
	"errors"
	"os"
)

// Pipes gives a child's stdio, and the other ends for whoever talks to it.
func Pipes() (child, peer Stdio, err error) {
	var failures [3]error
	child.In, peer.In, failures[0] = os.Pipe()
	peer.Out, child.Out, failures[1] = os.Pipe()
	peer.Err, child.Err, failures[2] = os.Pipe()
	err = errors.Join(failures[:]...)
	if err != nil {
		child.Close()
		peer.Close()
	}
	return child, peer, err
}
