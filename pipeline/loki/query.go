package loki

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// pageSize keeps an answer within Loki's default limits, of 5,000 entries and 4 MB.
const pageSize = 2000

var (
	errPushOnly = errors.New("queries are not allowed")
	errBusy     = errors.New("the query failed")
)

// lines gives the first page of a kind's lines from one time until before
// another, and the time of the last.
func (c *client) lines(ctx context.Context, event string, from, until time.Time) (lines []string, last time.Time, err error) {
	u := *c.url
	u.Path = strings.TrimSuffix(u.Path, "push") + "query_range"
	params := u.Query()
	params.Set("query", selector(event, c.config.Client.ExternalLabels.LabelSet).String())
	params.Set("start", from.UTC().Format(time.RFC3339Nano))
	params.Set("end", until.UTC().Format(time.RFC3339Nano))
	params.Set("direction", "forward")
	params.Set("limit", strconv.Itoa(pageSize))
	u.RawQuery = params.Encode()

	for retry := c.config.backoff(ctx, 3); retry.Ongoing(); retry.Wait() {
		response, body, err := c.do(ctx, http.MethodGet, &u, nil)
		if err != nil {
			return nil, last, err
		}
		if !slices.Contains(busyStatuses, response.status) {
			return readPage(body)
		}
	}
	return nil, last, errBusy
}

var busyStatuses = []int{
	http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

func readPage(body []byte) (lines []string, last time.Time, err error) {
	var page struct {
		Status string `json:"status"`
		Data   struct {
			Result []struct {
				Values [][2]string `json:"values"`
			} `json:"result"`
		} `json:"data"`
	}
	if json.Unmarshal(body, &page) != nil || page.Status != "success" {
		return nil, last, errPushOnly
	}
	var newest int64
	for _, stream := range page.Data.Result {
		for _, value := range stream.Values {
			at, _ := strconv.ParseInt(value[0], 10, 64)
			lines, newest = append(lines, value[1]), max(newest, at)
		}
	}
	return lines, time.Unix(0, newest), nil
}
