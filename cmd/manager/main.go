// Command manager runs Bobbin's controllers, or one of the commands backup, restore and move-store.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"bobbin.dev/bobbin/controllers/manager"
)

func main() {
	var options manager.Options
	var logging zap.Options
	options.Bind(flag.CommandLine)
	logging.BindFlags(flag.CommandLine)
	flag.Parse()
	ctrl.SetLogger(zap.New(zap.UseFlagOptions(&logging)))
	klog.SetLogger(ctrl.Log)
	ctx := ctrl.SetupSignalHandler()
	if flag.NArg() > 0 {
		if err := manager.Maintain(ctx, flag.Args(), options.DataDir, os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	limitMemory()
	if err := manager.Run(ctx, ctrl.GetConfigOrDie(), options); err != nil {
		ctrl.Log.Error(err, "The manager stopped")
		os.Exit(1)
	}
}

// limitMemory makes the collector work harder near the container's limit, rather than let garbage reach it.
func limitMemory() {
	limit, err := memlimit.Set()
	if err != nil {
		ctrl.Log.Error(err, "Could not give the Go runtime the container's memory limit")
		return
	}
	ctrl.Log.Info("Set the Go runtime's memory limit", "bytes", limit)
}
