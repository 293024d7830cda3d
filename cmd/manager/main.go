// Command manager runs Bobbin's controllers.
package main

import (
	"flag"
	"os"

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
	if err := manager.Run(ctrl.SetupSignalHandler(), ctrl.GetConfigOrDie(), options); err != nil {
		ctrl.Log.Error(err, "The manager stopped")
		os.Exit(1)
	}
}
