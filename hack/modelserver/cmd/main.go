// The scripted model as a program. It prints its URL, and serves until it is stopped.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	"bobbin.dev/bobbin/hack/modelserver"
)

func main() {
	server := &modelserver.Server{Scripts: map[string]string{}}
	address := flag.String("listen", "127.0.0.1:0", "the address to serve")
	flag.StringVar(&server.Key, "key", "scripted-model-key", "the only key that is accepted")
	flag.Func("script", "PHRASE=MARKERS: the script for a message with that phrase", func(value string) error {
		phrase, markers, ok := strings.Cut(value, "=")
		if !ok {
			return errors.New("it must be PHRASE=MARKERS")
		}
		server.Scripts[phrase] = markers
		return nil
	})
	verbose := flag.Bool("v", false, "print each request's body to standard error")
	flag.Parse()
	if *verbose {
		server.Log = os.Stderr
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, server))
}
