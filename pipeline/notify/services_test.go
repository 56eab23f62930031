package notify

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/quotalog/quotalog/internal/testkit/hooktest"
	"github.com/quotalog/quotalog/stages/pool"
)

const markup = "<!here> *a* & [b](c.io) 😀"

func sent(t *testing.T, url string, state pool.Health, rows ...pool.Row) (request hooktest.Request) {
	t.Helper()
	simulate(t, func(r *rig) {
		r.config.URLs = URLs{url}
		r.start()
		r.hold(time.Minute, state, rows...)
		requests := r.Take()
		require.Len(r, requests, 1)
		request = requests[0]
	})
	return request
}

func TestEachServiceGetsAnAliasAsText(t *testing.T) {
	const rest = ` needs a login.\nCodex pool: 0 of 1 account free.`
	const slack = `"&lt;!here&gt; *a* &amp; [b](c.io) 😀` + rest + `"`
	for _, c := range []struct{ url, to, body string }{
		{"slack+https://hook.invalid/s", "https://hook.invalid/s", `{"text":` + slack + `,"mrkdwn":false,"unfurl_links":false,"unfurl_media":false,
			"blocks":[{"type":"section","text":{"type":"plain_text","emoji":false,"text":` + slack + `}}]}`},
		{"discord+https://hook.invalid/d?thread_id=7", "https://hook.invalid/d?thread_id=7&wait=true",
			`{"content":"\\<!here\\> \\*a\\* & \\[b\\]\\(c.io\\) 😀` + rest + `","allowed_mentions":{"parse":[]},"flags":4}`},
		{"https://hook.invalid/bot12:AB?chat_id=-100&message_thread_id=7&parse_mode=HTML", "https://hook.invalid/bot12:AB/sendMessage",
			`{"chat_id":"-100","message_thread_id":7,"text":"` + markup + rest + `","link_preview_options":{"is_disabled":true},
			"entities":[{"type":"code","offset":0,"length":26}]}`},
		{"https://hook.invalid/j?a=b", "https://hook.invalid/j?a=b", `{"text":"‹!here› *a* & [b](c.io) 😀` + rest + `","kind":"accounts",
			"time":"2026-09-12T14:00:01+02:00","pool":{"state":"ok","accounts":1,"available":0},
			"accounts":[{"account_id":"a","account_name":"` + markup + `","family":"codex","state":"blocked","reason":"auth","changed":true}]}`},
	} {
		row := loggedOut(markup)
		row.Account = "a"
		request := sent(t, c.url, pool.Healthy, row)
		assert.Equal(t, c.to, request.URL)
		assert.Equal(t, "application/json", request.Header.Get("Content-Type"))
		assert.JSONEq(t, c.body, request.Body)
	}
}

func TestNtfyGetsTheTextAsTheBody(t *testing.T) {
	request := sent(t, "ntfy+https://:tk_1@hook.invalid/topic/", pool.Healthy, loggedOut(markup))
	assert.Equal(t, markup+" needs a login.\nCodex pool: 0 of 1 account free.", request.Body)
	assert.True(t, strings.HasSuffix(request.URL, "hook.invalid/topic"))
	header, err := json.Marshal(request.Header)
	require.NoError(t, err)
	assert.JSONEq(t, `{"Authorization":["Basic OnRrXzE="],"Content-Type":["text/plain; charset=utf-8"],
		"User-Agent":["quotalog"],"X-Priority":["high"],"X-Title":["quotalog"]}`, string(header))
	assert.Empty(t, sent(t, "ntfy+https://hook.invalid/topic", pool.Low, free("alice")).Header.Get("X-Priority"))
}

func TestTelegramCountsInUTF16(t *testing.T) {
	request := sent(t, "telegram+https://hook.invalid/botX/sendMessage?chat_id=1", pool.Healthy, loggedOut("/start 😀"), loggedOut("x.io"))
	assert.JSONEq(t, `[{"type":"code","offset":0,"length":9},{"type":"code","offset":25,"length":4}]`, gjson.Get(request.Body, "entities").Raw)
}

func TestANameThatNoEntryMayHoldIsLeftOut(t *testing.T) {
	for _, name := range []string{"@everyone", "a\r\nX-Email: b", "CANARY@example.com"} {
		row := loggedOut(name)
		assert.Equal(t, row.Account+" needs a login.\nCodex pool: 0 of 1 account free.", sent(t, "http://hook.invalid", pool.Healthy, row).Text())
	}
}

func TestTheLongestNamesFitEveryService(t *testing.T) {
	for _, letter := range []string{"&", "_", "<"} {
		rows := crowd(200)
		for i := range rows {
			if i >= maxFree {
				rows[i] = spent(rows[i].Name, 100*time.Hour)
			}
			rows[i].Name, rows[i].Seat = strings.Repeat(letter, 64), "11111111"
		}
		for service, member := range map[string]string{"slack": "text", "discord": "content", "telegram": "text", "json": "text"} {
			text := gjson.Get(sent(t, service+"+http://hook.invalid/botX?chat_id=1", pool.Low, rows...).Body, member).Str
			assert.LessOrEqual(t, len(text), 2000, service)
			assert.Regexp(t, `\nAnd 19\d more`, text, service)
		}
	}
}
