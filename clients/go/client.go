// Package voxroute is a client for Voxroute's streaming text-to-speech.
// Configs and events are the protocol's own messages, from package [voxroutev1].
package voxroute

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/voxroute/voxroute/clients/go/voxroutev1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
)

// Options say how to reach a server. The zero value is plain text with no key.
type Options struct {
	// APIKey is sent with every call. Without TLS, anyone on the path can read it.
	APIKey string
	// TLS turns TLS on. An empty config trusts the system's authorities.
	TLS *tls.Config
	// DialOptions are applied after the client's own.
	DialOptions []grpc.DialOption
}

// Client is one connection to a router or a backend. It serves any number of calls at once.
type Client struct {
	conn   *grpc.ClientConn
	speech voxroutev1.SpeechServiceClient
	router voxroutev1.RouterServiceClient
}

// Connect returns a client for "host:port". The first call makes the connection.
func Connect(server string, options Options) (*Client, error) {
	if server == "" {
		return nil, errors.New("voxroute: the server's address is empty")
	}
	if strings.ContainsFunc(options.APIKey, func(r rune) bool { return r < '!' || r > '~' }) {
		return nil, errors.New("voxroute: an API key must be printable ASCII, with no spaces or line ends")
	}
	transport := insecure.NewCredentials()
	if options.TLS != nil {
		transport = credentials.NewTLS(options.TLS)
	}
	// gRPC's own waits grow to two minutes, which is longer than a conversation tries to reopen.
	waits := backoff.DefaultConfig
	waits.BaseDelay, waits.MaxDelay = 100*time.Millisecond, 2*time.Second
	dial := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 30 * time.Second}),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: waits, MinConnectTimeout: 20 * time.Second}),
	}
	if options.APIKey != "" {
		dial = append(dial, grpc.WithPerRPCCredentials(bearer(options.APIKey)))
	}
	conn, err := grpc.NewClient(server, append(dial, options.DialOptions...)...)
	if err != nil {
		return nil, fmt.Errorf("voxroute: %w", err)
	}
	return &Client{conn, voxroutev1.NewSpeechServiceClient(conn), voxroutev1.NewRouterServiceClient(conn)}, nil
}

// Close closes the connection and cancels its calls.
func (c *Client) Close() error {
	return c.conn.Close()
}

// Voices lists those that are ready to speak, highest quality first. An empty language means all.
func (c *Client) Voices(ctx context.Context, language string) ([]*voxroutev1.Voice, error) {
	response, err := c.speech.ListVoices(ctx, &voxroutev1.ListVoicesRequest{Language: language})
	if err != nil {
		return nil, callError(ctx, err)
	}
	return response.Voices, nil
}

// Route says what a router would do with this request now. Nothing is spoken.
// The config may be nil, and the text empty.
func (c *Client) Route(ctx context.Context, config *voxroutev1.SynthesisConfig, text string) (*voxroutev1.Decision, error) {
	response, err := c.router.Route(ctx, &voxroutev1.RouteRequest{Config: config, Text: text})
	if err != nil {
		return nil, callError(ctx, err)
	}
	return response.Decision, nil
}

// Backends lists a router's backends, up or not.
func (c *Client) Backends(ctx context.Context) ([]*voxroutev1.Replica, error) {
	response, err := c.router.ListBackends(ctx, &voxroutev1.ListBackendsRequest{})
	if err != nil {
		return nil, callError(ctx, err)
	}
	return response.Backends, nil
}

type bearer string

func (key bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(key)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
