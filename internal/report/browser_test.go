package report

import (
	"context"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inspector frames the report, which allows no script of its own, and writes
// down what a reader would see in it.
const inspector = `<iframe src="/report" width="1000"></iframe><pre id="seen"></pre><script>
onload = () => {
  const page = frames[0].document, all = q => [...page.querySelectorAll(q)];
  const shade = e => frames[0].getComputedStyle(e).backgroundColor;
  const offending = page.querySelector('[data-mark=offending]');
  seen.textContent = [
    'verdict ' + page.getElementById('verdict').innerText,
    'foreign elements ' + all('script, img').length,
    'scenario ' + page.querySelector('.scenario').innerText.split('\n')[0],
    'offending ' + offending.cells[1].innerText.split('\n')[0],
    'stands out ' + (shade(offending) != shade(offending.previousElementSibling)),
    'rules ' + (page.querySelector('#rules + table').rows.length - 1),
    'broken links ' + all('a').filter(a => !page.querySelector(a.hash)).length,
    'too wide ' + (page.documentElement.scrollWidth > 1000),
  ].join('\n');
};
</script>`

func findBrowser(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("no Chromium on PATH; ci/browser installs it")
	return ""
}

func TestThePageInABrowser(t *testing.T) {
	browser, r := findBrowser(t), sample(hostile)
	page := written(t, r.WriteHTML)
	var fetched sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, ok := map[string]string{"/": inspector, "/report": page, "/favicon.ico": ""}[req.URL.Path]
		if !ok {
			fetched.Store(req.URL.Path, true)
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()

	// Not t.TempDir, which fails the test if a helper process is still writing.
	profile, err := os.MkdirTemp("", "chromium")
	require.NoError(t, err)
	defer os.RemoveAll(profile)
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + profile, "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // It does not start as root otherwise.
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, append(args, server.URL)...).Output()
	require.NoError(t, err)

	seen := regexp.MustCompile(`(?s)<pre id="seen">(.*?)</pre>`).FindSubmatch(dom)
	require.NotNil(t, seen, "%s", dom)
	assert.Equal(t, fmt.Sprintf(`verdict FAIL
foreign elements 0
scenario service create <script>document.title='pwned'</script><img src=x onerror=alert(1)>"]]>&\x1b[2J\u009b\u202e%c%[1]c
offending commit 3, in the background
stands out true
rules %d
broken links 0
too wide false`, '\ufffd', len(r.Rules)), html.UnescapeString(string(seen[1])))
	fetched.Range(func(path, _ any) bool { return assert.Fail(t, "the page needs another file", path) })
}
