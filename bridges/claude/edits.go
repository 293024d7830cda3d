package main

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bobbin.dev/bobbin/protocol"
	"bobbin.dev/bobbin/protocol/kit/agent"
)

func (s *session) edit(path string, in toolInput) protocol.FileChange {
	switch {
	case in.OldString == "": // This makes a file.
		return s.Write(path, in.NewString)
	case in.ReplaceAll:
		return s.EditAll(path, in.OldString, in.NewString)
	}
	return s.Edit(path, in.OldString, in.NewString)
}

// editCell shows the source of a notebook's cell before and after.
func (s *session) editCell(path string, in toolInput) protocol.FileChange {
	switch in.EditMode {
	case "insert":
		return s.Edit(path, "", in.NewSource)
	case "delete":
		return s.Edit(path, s.cellSource(path, in.CellID), "")
	}
	return s.Edit(path, s.cellSource(path, in.CellID), in.NewSource)
}

func (s *session) cellSource(path, id string) string {
	content, _ := s.ReadFile(path)
	notebook := agent.Decode[struct {
		Cells []struct {
			ID string `json:"id"`
			// Source is a string, or a list of lines.
			Source jsontext.Value `json:"source"`
		} `json:"cells"`
	}]([]byte(content))
	for i, cell := range notebook.Cells {
		if id == cell.ID || id == "cell-"+strconv.Itoa(i) {
			return agent.Decode[string](cell.Source) + strings.Join(agent.Decode[[]string](cell.Source), "")
		}
	}
	return "(all of the cell " + id + ", which is not shown)"
}
