// Signs in with the TypeScript SDK's OAuth client, which is given only the server's URL.
// It prints the address for the user's browser, and reads from stdin where that browser ended up.
import { createInterface } from "node:readline";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const kept = {};
const redirectUrl = "http://localhost:9/callback";
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "TypeScript SDK", redirect_uris: [redirectUrl] },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  redirectToAuthorization: (url) => console.log(url.href),
};
const transport = () => new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider });

const first = transport();
await new Client({ name: "test", version: "1" }).connect(first).catch((error) => {
  if (!(error instanceof UnauthorizedError)) throw error;
});
for await (const line of createInterface({ input: process.stdin })) {
  await first.finishAuth(new URL(line).searchParams.get("code"));
}

const client = new Client({ name: "test", version: "1" });
await client.connect(transport());
const identity = async () => JSON.parse((await client.callTool({ name: "get_identity" })).content[0].text);
const before = { ...(await identity()), ...kept.tokens };
// A token that the server refuses makes the SDK refresh it.
kept.tokens.access_token = "expired";
const after = { ...(await identity()), ...kept.tokens };
await client.close();
console.log(JSON.stringify({ before, after }));
