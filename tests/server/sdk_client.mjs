// Drives a server with the TypeScript SDK's client, and prints each tool's document.
// node sdk_client.mjs http URL TOKEN ZIP   or   node sdk_client.mjs stdio FOLDER COMMAND...
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [mode, ...rest] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
const seen = {};

async function call(name, values = {}) {
  const result = await client.callTool({ name, arguments: values });
  return (seen[name] = { ...JSON.parse(result.content[0].text), isError: result.isError });
}

async function overHttp(url, token, zip) {
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  const body = readFileSync(zip);
  const content_hash = `sha256:${createHash("sha256").update(body).digest("hex")}`;
  const { upload_id, upload_url } = await call("request_authoring_upload", { size_bytes: body.length, content_hash });
  seen.put = (await fetch(upload_url, { method: "PUT", body })).status;
  await call("diff_authoring_upload", { upload_id });
  const { plan_hash } = await call("validate_authoring_upload", { upload_id });
  await call("publish_authoring_upload", { upload_id, plan_hash });
}

async function overStdio(path, command, ...args) {
  await client.connect(new StdioClientTransport({ command, args }));
  await call("lint_package", { path });
  await call("draft_package", { path, limit: 2, expect: (await call("diff_package", { path })).plan_hash });
  const { upload_id, plan_hash } = await call("upload_package", { path });
  await call("publish_authoring_upload", { upload_id, plan_hash });
}

await (mode === "http" ? overHttp : overStdio)(...rest);
seen.tools = (await client.listTools()).tools.map((tool) => tool.name);
await call("set_work_visibility", { slug: "maths", kind: "campaign", visibility: "unlisted" });
await call("get_problem", { slug: "maths-0001" });
await call("archive_problem", { slug: "maths-0001" });
await call("archive_campaign", { slug: "maths" });
await call("get_history");
await call("get_authoring_toolkit");
await client.close();
console.log(JSON.stringify(seen));
