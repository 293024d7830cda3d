// Command up runs the guest cluster until it is interrupted, for work by hand or for several runs of
// the end-to-end suite. It prints the variables that point the suite at it.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"bobbin.dev/bobbin/hack/guest"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bobbin-guest-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cluster, err := guest.Start(ctx, root, dir)
	if err != nil {
		return err
	}
	defer cluster.Stop()
	fmt.Printf("export KUBECONFIG=%s E2E_REGISTRY=%s E2E_PUSH_TO=%s\n", cluster.Kubeconfig, guest.Registry, cluster.PushRegistry)
	<-ctx.Done()
	return nil
}
