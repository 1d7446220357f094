package slack

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"berth/internal/configuration"
)

const (
	// slackPageSize is half of Slack's most, at which its calls tend to time out.
	slackPageSize = 500
	maxReplySize  = 16 << 20
	// slackbotID is the one bot that Slack does not mark as such.
	slackbotID = "USLACKBOT"
)

// pager fetches the next page of a list. After a failure it tries the same page again.
type pager func(context.Context) (found []entry, more bool, err error)

func newPager(url, token string, kind configuration.SlackKind) pager {
	api := slackapi.New(token, slackapi.OptionAPIURL(strings.TrimSuffix(url, "/")+"/"), slackapi.OptionHTTPClient(boundedClient{}))
	if kind == configuration.SlackPeople {
		return peoplePager(api)
	}
	return channelPager(api)
}

func peoplePager(api *slackapi.Client) pager {
	page := api.GetUsersPaginated(slackapi.GetUsersOptionLimit(slackPageSize))
	return func(ctx context.Context) (found []entry, more bool, err error) {
		next, err := page.Next(ctx)
		if err != nil {
			return nil, false, err
		}
		for _, user := range next.Users {
			if !user.Deleted && !user.IsBot && user.ID != slackbotID {
				found = append(found, newEntry(user.ID, user.Profile.RealName, user.Profile.DisplayName, user.Name))
			}
		}
		page.Cursor = next.Cursor
		return found, next.Cursor != "", nil
	}
}

func channelPager(api *slackapi.Client) pager {
	request := slackapi.GetConversationsParameters{
		Types: []string{"public_channel", "private_channel"}, ExcludeArchived: true, Limit: slackPageSize,
	}
	return func(ctx context.Context) (found []entry, more bool, err error) {
		channels, cursor, err := api.GetConversationsContext(ctx, &request)
		if err != nil {
			return nil, false, err
		}
		for _, channel := range channels {
			found = append(found, newEntry(channel.ID, channel.Name))
		}
		request.Cursor = cursor
		return found, cursor != "", nil
	}
}

// boundedClient limits a call's time and its reply's size. It follows no
// redirect, which would take the token along.
type boundedClient struct{}

func (boundedClient) Do(request *http.Request) (*http.Response, error) {
	client := http.Client{
		Timeout:       15 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxReplySize)
	// The library knows a rate limit only by a wait in seconds. Slack counts by the minute.
	if _, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16); err != nil {
		response.Header.Set("Retry-After", "60")
	}
	return response, nil
}
