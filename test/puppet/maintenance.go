package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"bobbin.dev/bobbin/protocol"
)

func (p *puppet) handleMaintenance() {
	handle(p, protocol.MethodModelList, func(_ context.Context, r protocol.ModelListParams) (protocol.ModelListResult, error) {
		model := func(id string) protocol.Model {
			return protocol.Model{
				ID: id, Model: id, DisplayName: id, IsDefault: id == "small", DefaultReasoningEffort: "low",
				SupportedReasoningEfforts: []protocol.ReasoningEffort{{ReasoningEffort: "low"}, {ReasoningEffort: "high"}},
			}
		}
		return protocol.ModelListResult{Models: protocol.Models{model("small"), model("large")}}, nil
	})
	handle(p, protocol.MethodProviderHealth, func(_ context.Context, r protocol.MaintenanceParams) (protocol.HealthResult, error) {
		if _, crash := r.ProviderOptions["crash"]; crash {
			must(errors.New("told to crash"))
		}
		return protocol.HealthResult{Supported: true, Health: &protocol.Health{Status: cmp.Or(os.Getenv("PUPPET_HEALTH"), protocol.HealthReady)}}, nil
	})
}
