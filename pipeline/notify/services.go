package notify

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/quotalog/quotalog/stages/pool"
)

// service is one way to spell a request.
type service struct {
	// name is also the prefix that chooses it, as in ntfy+https://.
	name string
	// usual matches the host and path of the URLs that it hands out.
	usual *regexp.Regexp
	// prepare, if set, checks a URL and completes it.
	prepare func(u *url.URL) error
	// request gives the headers and the body. It may change its copy of the URL.
	request func(u *url.URL, m *message) (http.Header, []byte)
	// final is a status after which the service wants no more requests.
	final int
}

// services is in the order in which they are tried on a URL.
var services = []*service{
	{name: "slack", usual: regexp.MustCompile(`^hooks\.slack(-gov)?\.com/|/services/T[A-Z0-9]+/B[A-Z0-9]+/`), request: slackRequest},
	{name: "discord", usual: regexp.MustCompile(`^(\w+\.)?discord(app)?\.com/|/api(/v\d+)?/webhooks/\d{17,}/`), request: discordRequest, final: http.StatusNotFound},
	{name: "telegram", usual: regexp.MustCompile(`^api\.telegram\.org/|/bot\d+:`), prepare: prepareTelegram, request: telegramRequest},
	{name: "ntfy", usual: regexp.MustCompile(`^ntfy\.`), prepare: prepareNtfy, request: ntfyRequest},
	{name: "json", usual: regexp.MustCompile(``), request: jsonRequest},
}

func asJSON(body any) (http.Header, []byte) {
	data, _ := json.Marshal(body) // strings and whole numbers always encode
	return http.Header{"Content-Type": {"application/json"}}, data
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slackRequest shows a plain_text block, which Slack does not format.
// The text beside it is for the phone's notification.
func slackRequest(_ *url.URL, m *message) (http.Header, []byte) {
	type plain struct {
		Type  string `json:"type"`
		Text  string `json:"text"`
		Emoji bool   `json:"emoji"`
	}
	type block struct {
		Type string `json:"type"`
		Text plain  `json:"text"`
	}
	text := m.text(slackEscapes.Replace)
	return asJSON(struct {
		Text        string  `json:"text"`
		Blocks      []block `json:"blocks"`
		Mrkdwn      bool    `json:"mrkdwn"`
		UnfurlLinks bool    `json:"unfurl_links"`
		UnfurlMedia bool    `json:"unfurl_media"`
	}{Text: text, Blocks: []block{{"section", plain{Type: "plain_text", Text: text}}}})
}

// discordMarkup matches what could start a style, link, mention or emoji, or a list.
var discordMarkup = regexp.MustCompile("[\\\\*_~`|<>\\[\\]():#@/]|[-+.]( |$)")

func discordRequest(u *url.URL, m *message) (http.Header, []byte) {
	// Without wait, Discord answers with success even if it does not keep the message.
	query := u.Query()
	query.Set("wait", "true")
	u.RawQuery = query.Encode()
	type mentions struct {
		Parse []string `json:"parse"`
	}
	const suppressEmbeds = 1 << 2
	return asJSON(struct {
		Content  string   `json:"content"`
		Mentions mentions `json:"allowed_mentions"`
		Flags    int      `json:"flags"`
	}{m.text(func(name string) string { return discordMarkup.ReplaceAllString(name, `\$0`) }), mentions{[]string{}}, suppressEmbeds})
}

var telegramPath = regexp.MustCompile(`(?i)^(.*/bot[^/]+)(/sendMessage)?/?$`)

func prepareTelegram(u *url.URL) error {
	path := telegramPath.FindStringSubmatch(u.Path)
	if path == nil || u.Query().Get("chat_id") == "" {
		return errors.New("a Telegram URL ends in /botTOKEN/sendMessage?chat_id=CHAT")
	}
	if thread := u.Query().Get("message_thread_id"); strings.Trim(thread, "0123456789") != "" {
		return errors.New("message_thread_id must be a number")
	}
	u.Path, u.RawPath = path[1]+"/sendMessage", ""
	return nil
}

// telegramRequest sets no parse_mode, and marks each name as code: in other
// text, Telegram finds links, hashtags and commands by itself.
func telegramRequest(u *url.URL, m *message) (http.Header, []byte) {
	type entity struct {
		Type   string `json:"type"`
		Offset int    `json:"offset"`
		Length int    `json:"length"`
	}
	type preview struct {
		Disabled bool `json:"is_disabled"`
	}
	body := struct {
		Chat     string   `json:"chat_id"`
		Thread   int64    `json:"message_thread_id,omitzero"`
		Text     string   `json:"text"`
		Entities []entity `json:"entities,omitempty"`
		Preview  preview  `json:"link_preview_options"`
	}{Chat: u.Query().Get("chat_id"), Preview: preview{true}}
	body.Thread, _ = strconv.ParseInt(u.Query().Get("message_thread_id"), 10, 64)
	u.RawQuery = ""

	const edge = "\x00" // no name holds a control character
	offset := 0
	for i, part := range strings.Split(m.text(func(name string) string { return edge + name + edge }), edge) {
		length := len(utf16.Encode([]rune(part)))
		if i%2 == 1 && length > 0 {
			body.Entities = append(body.Entities, entity{"code", offset, length})
		}
		body.Text, offset = body.Text+part, offset+length
	}
	return asJSON(body)
}

func prepareNtfy(u *url.URL) error {
	if u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), ""; u.Path == "" {
		return errors.New("an ntfy URL ends in /TOPIC")
	}
	return nil
}

// ntfyRequest puts names in the body alone, never in a header.
func ntfyRequest(_ *url.URL, m *message) (http.Header, []byte) {
	header := http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "X-Title": {"quotalog"}}
	if m.urgent() {
		header.Set("X-Priority", "high")
	}
	return header, []byte(m.text(func(name string) string { return name }))
}

// noBrackets is for the many chat services that show a member "text", and read <…> in it as a mention.
var noBrackets = strings.NewReplacer("<", "‹", ">", "›")

func jsonRequest(_ *url.URL, m *message) (http.Header, []byte) {
	type jsonPool struct {
		State       pool.Health `json:"state,omitzero"`
		Was         pool.Health `json:"was,omitzero"`
		Accounts    int         `json:"accounts"`
		Available   int         `json:"available"`
		NextResetAt int64       `json:"next_reset_at,omitzero"`
		ExhaustsAt  int64       `json:"exhausts_at,omitzero"`
	}
	type jsonAccount struct {
		ID        string     `json:"account_id"`
		Seat      string     `json:"seat,omitzero"`
		Name      string     `json:"account_name,omitzero"`
		Family    string     `json:"family"`
		State     pool.State `json:"state"`
		Reason    string     `json:"reason,omitzero"`
		Window    string     `json:"window,omitzero"`
		ReturnsAt int64      `json:"returns_at,omitzero"`
		Changed   bool       `json:"changed"`
	}
	accounts := make([]jsonAccount, len(m.accounts))
	for i, a := range m.accounts {
		accounts[i] = jsonAccount{ID: a.Account, Seat: a.Seat, Name: a.Name, Family: a.Family, State: a.State, ReturnsAt: a.ReturnsAt, Changed: a.changed}
		if a.Block != nil {
			accounts[i].Reason, accounts[i].Window = a.Block.Reason, a.Block.Window
		}
	}
	t := &m.Totals
	return asJSON(struct {
		Text     string        `json:"text"`
		Kind     string        `json:"kind"`
		Time     string        `json:"time"`
		Pool     jsonPool      `json:"pool,omitzero"`
		Accounts []jsonAccount `json:"accounts"`
	}{
		m.text(noBrackets.Replace), m.kind, m.now.Format(time.RFC3339),
		jsonPool{t.State, m.was, t.Accounts, t.Available, t.NextResetAt, t.ExhaustsAt}, accounts,
	})
}
