package clickhouse

import "context"

// Listen opens or closes the ports of the native protocol, over which peers send their queries.
// Queries that are running go on. A server that cannot do that is left as it is.
func (c *Client) Listen(ctx context.Context, open bool) error {
	if err := c.learnVersion(ctx); err != nil || !c.version.atLeast(listenSince) {
		return err
	}
	verb := "STOP"
	if open {
		verb = "START"
	}
	for _, port := range []string{"TCP", "TCP SECURE"} {
		err := c.exec(ctx, statement{purpose: "listen", sql: "SYSTEM " + verb + " LISTEN " + port})
		if err != nil && !hasCode(err, unsupportedMethod, notImplemented) {
			return err
		}
	}
	return nil
}

// FlushDNS makes a server look its peers up again.
func (c *Client) FlushDNS(ctx context.Context) error {
	return c.exec(ctx, statement{purpose: "addresses", sql: "SYSTEM DROP DNS CACHE"})
}
