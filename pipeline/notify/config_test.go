package notify

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/quotalog/quotalog/internal/testkit/hooktest"
)

// These URLs are only parsed.
func TestAURLTellsItsService(t *testing.T) {
	for text, want := range map[string]string{
		"https://hooks.slack.com/services/T0/B0/x":                    "slack",
		"https://discord.com/api/webhooks/1/x":                        "discord",
		"HTTPS://PTB.DiscordApp.com/api/webhooks/1/x":                 "discord",
		"https://proxy.invalid/api/v10/webhooks/223704706495545344/x": "discord",
		"https://api.telegram.org/bot1:x/sendMessage?chat_id=@name":   "telegram",
		"https://ntfy.sh/topic":                                       "ntfy",
		"ntfy.sh/topic":                                               "ntfy",
		"http://ntfy.home.invalid:8080/topic":                         "ntfy",
		"ntfy+http://127.0.0.1:8080/topic":                            "ntfy",
		"json+https://ntfy.sh/topic":                                  "json",
		"https://notdiscord.com/hook?next=https://ntfy.sh/":           "json",
	} {
		target, err := parseTarget(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, target.service.name, text)
	}
}

func TestABadURLIsNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"CANARY":                                     "starts with https://",
		"slack://CANARY":                             "starts with https://",
		"canary+https://a.invalid/":                  "starts with https://",
		"https:///CANARY":                            "starts with https://",
		"https://a.invalid:CANARY/":                  "no valid URL",
		"https://a.invalid/%zCANARY":                 "no valid URL",
		"https://a.invalid/CANARY https://b.invalid": "one URL",
		"https://a.invalid/CANARY,https://b.invalid": "one URL",
		"https://a.invalid/CANARY\u200b":             "invisible",
		"https://a.invalid/bot1:CANARY/sendMessage":  "chat_id=CHAT",
		"ntfy+https://canary.invalid/":               "/TOPIC",
	} {
		_, err := New(Config{URLs: URLs{"https://fine.invalid", text}})
		require.ErrorContains(t, err, want, text)
		assert.Contains(t, err.Error(), "notify.url, URL 2: ")
		assert.NotContains(t, strings.ToUpper(err.Error()), "CANARY")
	}
}

func urlsOf(t *testing.T, c Config) (urls []string) {
	t.Helper()
	targets, err := c.targets()
	require.NoError(t, err)
	for _, target := range targets {
		urls = append(urls, target.url.String())
	}
	return urls
}

func fileWith(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "urls")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestAURLFileAsPeopleSaveIt(t *testing.T) {
	const text = "# phone\n  http://a.invalid/1\t# mine\n\n\"http://b.invalid/2\" \nhttp://a.invalid/1"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, text := range []string{text, "\ufeff" + text, wide, strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r")} {
		assert.Equal(t, []string{"http://a.invalid/1", "http://b.invalid/2"}, urlsOf(t, Config{URLFile: fileWith(t, text)}))
	}
	for path, want := range map[string]string{
		fileWith(t, "# none\n"):                                "urls holds no URL",
		fileWith(t, "\nCANARY"):                                "urls:2: a URL starts with",
		fileWith(t, strings.Repeat("http://a.invalid\n", 101)): "100 URLs at most",
		fileWith(t, strings.Repeat("#", maxFileSize+1)):        "larger than 1 MiB",
		"https://a.invalid/CANARY":                             "no such file",
		t.TempDir():                                            "is a directory",
	} {
		_, err := New(Config{URLFile: path})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "CANARY")
	}
}

func TestSettingsOverrideTheEnvironment(t *testing.T) {
	t.Setenv(urlVariable, " http://a.invalid\nhttp://b.invalid")
	assert.Equal(t, []string{"http://a.invalid", "http://b.invalid"}, urlsOf(t, Config{}))
	assert.Equal(t, []string{"http://c.invalid", "http://d.invalid"}, urlsOf(t, Config{URLs: URLs{"http://c.invalid"}, URLFile: fileWith(t, "http://d.invalid")}))
	t.Setenv(urlVariable, "")
	_, err := New(Config{})
	assert.ErrorIs(t, err, ErrNoURL)
}

func TestAFailureSaysWhyAndNotWhere(t *testing.T) {
	serve := func(answer http.HandlerFunc) string {
		server := httptest.NewServer(answer)
		t.Cleanup(server.Close)
		return server.URL
	}
	var elsewhere hooktest.Hook
	redirect := http.RedirectHandler(serve(elsewhere.ServeHTTP), http.StatusTemporaryRedirect)
	untrusted := httptest.NewUnstartedServer(&elsewhere)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	answers := map[string]string{
		serve(hooktest.Status(410, "", "channel_is_archived")):                           "it answered 410 Gone (channel_is_archived)",
		serve(hooktest.Status(400, "", `{"description":"Bad Request: chat not found"}`)): "it answered 400 Bad Request (Bad Request: chat not found)",
		serve(hooktest.Status(404, "", "no hook called canary")):                         "it answered 404 Not Found",
		serve(hooktest.Status(500, "NaN", "\x1b[2J")):                                    "it answered 500 Internal Server Error",
		serve(hooktest.Status(429, "1e30", "")):                                          "it answered 429 Too Many Requests, and asks for a pause of 24h0m0s",
		serve(redirect.ServeHTTP):                                                        "it answered 307 Temporary Redirect (redirects are not followed; give the final URL)",
		serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }):  "the connection failed before an answer came",
		strings.Replace(serve(elsewhere.ServeHTTP), "http:", "https:", 1):                "the server speaks http, not https",
		untrusted.URL: "its certificate is not trusted, has expired, or is for another name",
	}
	for base, want := range answers {
		sink, err := New(Config{URLs: URLs{base + "/CANARY"}})
		require.NoError(t, err)
		require.EqualError(t, sink.Test(t.Context())[0].Err, want)
	}
	assert.Empty(t, elsewhere.Take())
	assert.Equal(t, "its host name cannot be looked up", causeOf(&url.Error{URL: "CANARY", Err: &net.DNSError{Name: "CANARY"}}))
}
