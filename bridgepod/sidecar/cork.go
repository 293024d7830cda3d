package sidecar

import (
	"bufio"
	"net"
	"sync"
	"sync/atomic"
)

// corkedConn gathers a frame into few system calls. A WebSocket client masks and writes 4 KiB at a time.
type corkedConn struct {
	net.Conn
	holding atomic.Bool
	mu      sync.Mutex
	writer  *bufio.Writer
}

func (c *corkedConn) wrap(conn net.Conn) net.Conn {
	c.Conn = conn
	c.writer = bufio.NewWriterSize(conn, 64<<10)
	return c
}

func (c *corkedConn) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, err := c.writer.Write(data)
	if err == nil && !c.holding.Load() {
		err = c.writer.Flush()
	}
	return n, err
}

// corked holds back short writes until write returns.
func (c *corkedConn) corked(write func() error) error {
	c.holding.Store(true)
	err := write()
	c.holding.Store(false)
	if err == nil {
		_, err = c.Write(nil)
	}
	return err
}
