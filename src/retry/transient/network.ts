import { defineKinds } from "../define-kinds.ts";

export const NETWORK_ERRORS = defineKinds("transient", {
  "a host could not be reached": [
    /connection (?:refused|timed out|timeout)|connection to the server .{0,100}was refused|actively refused/,
    /i\/o timeout|handshake timeout|Client\.Timeout|timeout awaiting response|request canceled while waiting/,
    /no route to host|(?:network|host|service) is (?:unreachable|down)|cannot assign requested address|connectex:/,
    /failed to connect to .{0,100}port|send request failed|request send failed|error dialing backend|no agent available/,
    /\b(?:ECONNREFUSED|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH)\b|failed to establish a new connection|couldn't connect to server/,
    /could not connect to the endpoint URL|(?:read|connect) timeout on endpoint|upstream connect error|no healthy upstream/,
    /\b(?:dial|read|write) (?:tcp|udp)\S{0,120} \S{1,120}: (?:connect|read|write|operation was canceled)/,
    // Helm's words for a request that failed, with no cause.
    /no cached repo(?:sitory for)? .{0,100}found|Kubernetes cluster unreachable$/,
  ],
  "a name did not resolve": [
    /no such host|server misbehaving|temporary failure (?:in name resolution|resolving)|could not resolve (?:host|proxy)/,
    /\b(?:EAI_AGAIN|ENOTFOUND|SERVFAIL)\b|name or service not known|name resolver error|DNS (?:lookup|resolution) fail/,
  ],
  "a connection broke": [
    /connection (?:(?:was|is|has been) )?(?:(?:forcibly|unexpectedly) )?(?:reset|closed|aborted|lost|broken|shut down|terminated|dropped)/,
    /broken pipe|(?:unexpected|early|premature) EOF|[:=] "?EOF\b|use of closed network connection|closed pipe|lost connection/,
    /GOAWAY|stream error: stream ID|server closed (?:idle|the) connection|RST_STREAM|stream (?:terminated|was not closed)/,
    /http2: (?:no cached connection|timeout|client conn|stream closed|response body closed|server sent)|HTTP\/2 (?:stream|framing)/,
    /remote end (?:hung up|closed)|empty reply from server|socket hang up|\b(?:ECONNRESET|ECONNABORTED|EPIPE)\b|RemoteDisconnected/,
    /transport is closing|connection is closing|unexpected disconnect|RPC failed; (?:curl|result)|transfer closed with/,
    /read on closed response body|watch (?:channel )?closed|unexpected end of stream|IncompleteRead|ContentLength=\d+ with Body length/,
    /remote command exited without exit status|(?:ssh|kex)_exchange_identification|closed by (?:the )?(?:remote|peer)/,
    /bad record MAC|TLS connection was non-properly terminated|SSL_ERROR_SYSCALL|remote error: tls: internal error/,
    /gnutls_handshake\(\) failed|GnuTLS recv error|SSL_read|EOF occurred in violation|curl: \((?:6|7|18|28|35|52|55|56|92)\)/,
    /failure (?:when )?receiving data|error reading from server|(?:failed|error|unable) (?:to )?read(?:ing)? (?:the )?response body/,
  ],
});
