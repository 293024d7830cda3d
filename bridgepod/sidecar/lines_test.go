package sidecar

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

type choppyReader struct {
	io.Reader
	random *rand.Rand
}

func (c choppyReader) Read(buffer []byte) (int, error) {
	return c.Reader.Read(buffer[:1+c.random.IntN(len(buffer))])
}

var _ = It("splits any stream into the same lines, however it is chopped", func() {
	const size, limit = 8, 40
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var input, want, got string
		var wantDropped, gotDropped []int
		for i := range random.IntN(8) {
			line := strings.Repeat(string(rune('a'+i)), 1+random.IntN(limit+15))
			input += line + "\n"
			if len(line) > limit {
				wantDropped = append(wantDropped, len(line))
			} else {
				want += line + "\n"
			}
		}
		if random.IntN(2) == 0 {
			input = strings.TrimSuffix(input, "\n")
		}
		splitLines(choppyReader{strings.NewReader(input), random}, size, limit, func(lines []byte) {
			Expect(lines).To(HaveSuffix("\n"))
			got += string(lines)
		}, func(length int) { gotDropped = append(gotDropped, length) })
		Expect(got).To(Equal(want))
		Expect(gotDropped).To(Equal(wantDropped))
	}
})

var _ = It("drops provider/raw notifications and nothing like them", func() {
	kept := `{"method":"thread/delta","params":{"method":"provider/raw"}}` + "\n" + `{"id":1,"method":"provider/raw"}` + "\nprovider/raw\n"
	raw := `{"params":{}, "method": "provider/raw"}` + "\r\n"
	Expect(string(withoutRaw([]byte(raw + kept + raw)))).To(Equal(kept))
})

var _ = It("empties a pipe that is still open after its deadline", func() {
	reader, writer, err := os.Pipe()
	Expect(err).NotTo(HaveOccurred())
	defer reader.Close()
	defer writer.Close()
	Expect(writer.WriteString("written in time")).To(BeNumerically(">", 0))
	late := newPipe(context.Background(), reader, func() bool { return false })
	late.deadline.Store(new(time.Now()))
	Expect(io.ReadAll(late)).To(BeEquivalentTo("written in time"))
})
