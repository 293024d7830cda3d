package cluster

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"bobbin.dev/bobbin/timeline/api"
	timelineclient "bobbin.dev/bobbin/timeline/client"
)

// Timelines returns the client of the timeline API. The first successful call discovers its address.
func (c *Cluster) Timelines(ctx context.Context) (*timelineclient.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timelines == nil {
		found, err := timelineclient.New(ctx, c.Config, c.options)
		if err != nil {
			return nil, err
		}
		found.Waiting = c.Waiting
		c.timelines = found
	}
	return c.timelines, nil
}

// Stored reads a conversation's turns from the timeline API.
func (c *Cluster) Stored(ctx context.Context, namespace, thread string) (api.Thread, error) {
	timelines, err := c.Timelines(ctx)
	if err != nil {
		return api.Thread{}, err
	}
	return timelines.Thread(ctx, namespace, thread)
}

// Events reads a conversation's events.
func (c *Cluster) Events(ctx context.Context, thread client.ObjectKey, q api.Query, h timelineclient.Handler) error {
	timelines, err := c.Timelines(ctx)
	if err != nil {
		return err
	}
	return timelines.Events(ctx, thread.Namespace, thread.Name, q, h)
}

// Rows reads a conversation's events, and hands them to h as rows.
func (c *Cluster) Rows(ctx context.Context, thread client.ObjectKey, q api.Query, h timelineclient.RowHandler) error {
	timelines, err := c.Timelines(ctx)
	if err != nil {
		return err
	}
	return timelines.Rows(ctx, thread.Namespace, thread.Name, q, h)
}
