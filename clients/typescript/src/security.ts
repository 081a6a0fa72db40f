import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { type ChannelCredentials, type ChannelOptions, credentials, Metadata } from "@grpc/grpc-js";
import { refuseUnknown } from "./options.js";

/** Each defaults to a variable: `apiKey` to `VOXROUTE_API_KEY`, and so on. */
export interface Security {
  apiKey?: string | undefined;
  /** By default, on if any of the following is given. */
  tls?: boolean | undefined;
  /** A PEM file of the authorities to trust, in place of the public ones. */
  serverCa?: string | undefined;
  /** A PEM file, for mutual TLS. */
  clientCert?: string | undefined;
  /** A PEM file, for mutual TLS. */
  clientKey?: string | undefined;
  /** The name to expect in the server's certificate, if not the host that is called. */
  serverName?: string | undefined;
}

export interface Access {
  credentials: ChannelCredentials;
  channelOptions: ChannelOptions;
  metadata: Metadata;
}

export function accessFor(security: Security): Access {
  const { env } = process;
  const {
    apiKey = env.VOXROUTE_API_KEY,
    tls = tlsVariable(),
    serverCa = env.VOXROUTE_SERVER_CA,
    clientCert = env.VOXROUTE_CLIENT_CERT,
    clientKey = env.VOXROUTE_CLIENT_KEY,
    serverName = env.VOXROUTE_SERVER_NAME,
    ...unknown
  } = security;
  refuseUnknown(unknown);
  const metadata = authorization(apiKey);
  if (!(tls ?? (serverCa || clientCert || clientKey || serverName))) {
    return { credentials: credentials.createInsecure(), channelOptions: {}, metadata };
  }
  if (!clientCert !== !clientKey) {
    throw new TypeError("clientCert and clientKey must be given together");
  }
  return {
    credentials: credentials.createSsl(
      serverCa ? readCertificate(serverCa) : null,
      clientKey ? readFileSync(clientKey) : null,
      clientCert ? readCertificate(clientCert) : null,
    ),
    channelOptions: serverName ? { "grpc.ssl_target_name_override": serverName } : {},
    metadata,
  };
}

function authorization(apiKey: string | undefined): Metadata {
  const metadata = new Metadata();
  if (!apiKey) return metadata;
  // gRPC's own complaint would quote the key.
  if (!/^[!-~]+$/.test(apiKey)) {
    throw new TypeError("an API key must be printable ASCII, with no spaces or line ends");
  }
  metadata.set("authorization", `Bearer ${apiKey}`);
  return metadata;
}

function tlsVariable(): boolean | undefined {
  const word = process.env.VOXROUTE_TLS?.toLowerCase();
  if (!word) return undefined;
  if (!["true", "1", "false", "0"].includes(word)) {
    throw new TypeError("VOXROUTE_TLS must be true or false");
  }
  return word === "true" || word === "1";
}

/** Names the file at fault, where gRPC would only fail to connect. */
function readCertificate(file: string): Buffer {
  const pem = readFileSync(file);
  try {
    new X509Certificate(pem.toString());
  } catch (cause) {
    throw new TypeError(`${file} holds no PEM certificate`, { cause });
  }
  return pem;
}
