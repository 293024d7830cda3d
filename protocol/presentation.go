package protocol

import "unicode/utf16"

// maxPresentationDetail is in UTF-16 code units, as JavaScript counts.
const maxPresentationDetail = 280

// Presentation is how a bridge wants an item shown. Its text is untrusted.
type Presentation struct {
	Label PresentationLabel `json:"label"`
	Icon  PresentationIcon  `json:"icon"`
	Title string            `json:"title,omitzero"`
	// Detail is Markdown. A delta cuts it to 280 characters when written.
	Detail   string             `json:"detail,omitzero"`
	Suppress bool               `json:"suppress,omitzero"`
	Tint     *PresentationTint  `json:"tint,omitzero"`
	Badge    *PresentationBadge `json:"badge,omitzero"`
}

// PresentationLabel names the work while it runs and once it is done.
type PresentationLabel struct {
	Pending   string `json:"pending"`
	Completed string `json:"completed"`
}

// PresentationIcon names a built-in glyph, or "<pluginId>/<name>".
type PresentationIcon struct {
	Glyph string `json:"glyph"`
}

// PresentationTint is a colour for each theme.
type PresentationTint struct {
	Light string `json:"light"`
	Dark  string `json:"dark"`
}

// PresentationBadge is a mark beside the label.
type PresentationBadge struct {
	Glyph string `json:"glyph"`
	Label string `json:"label"`
	Hint  string `json:"hint"`
	Tone  string `json:"tone"` // neutral or destructive
}

// NewPresentation returns a Presentation with its required fields.
func NewPresentation(pending, completed, glyph string) *Presentation {
	return &Presentation{Label: PresentationLabel{pending, completed}, Icon: PresentationIcon{glyph}}
}

func (p *Presentation) complete() bool {
	return p.Label.Pending != "" && p.Label.Completed != "" && p.Icon.Glyph != ""
}

// AppendJSON appends p's encoding to b.
func (p *Presentation) AppendJSON(b []byte) []byte {
	b = AppendJSONString(append(b, `{"label":{"pending":`...), p.Label.Pending)
	b = AppendJSONString(append(b, `,"completed":`...), p.Label.Completed)
	b = AppendJSONString(append(b, `},"icon":{"glyph":`...), p.Icon.Glyph)
	b = append(b, '}')
	if p.Title != "" {
		b = AppendJSONString(append(b, `,"title":`...), p.Title)
	}
	if p.Detail != "" {
		b = AppendJSONString(append(b, `,"detail":`...), p.Detail)
	}
	if p.Suppress {
		b = append(b, `,"suppress":true`...)
	}
	// These hold only strings, which always encode.
	if p.Tint != nil {
		b, _ = appendMarshalled(append(b, `,"tint":`...), p.Tint)
	}
	if p.Badge != nil {
		b, _ = appendMarshalled(append(b, `,"badge":`...), p.Badge)
	}
	return append(b, '}')
}

func cutDetail(s string) string {
	units := 0
	for i, r := range s {
		units += utf16.RuneLen(r)
		if units > maxPresentationDetail {
			return s[:i]
		}
	}
	return s
}
