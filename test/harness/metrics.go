package harness

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// Scrape sums the samples of one Prometheus metric that hold all of the given texts.
func Scrape(client *http.Client, url, metric string, holding ...string) (sum float64, err error) {
	response, err := client.Get(url)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("scraping %s: %s: %w", url, response.Status, err)
	}
	for line := range strings.Lines(string(body)) {
		matches := strings.HasPrefix(line, metric+" ") || strings.HasPrefix(line, metric+"{")
		for _, text := range holding {
			matches = matches && strings.Contains(line, text)
		}
		if matches {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			sum += value
			if err != nil {
				return 0, err
			}
		}
	}
	return sum, nil
}
