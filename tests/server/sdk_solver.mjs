// Solves a SAT Problem with the TypeScript SDK's client, from what the server gives it, and prints the outcome.
// node sdk_solver.mjs URL TOKEN SLUG
import { createHash } from "node:crypto";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, token, slug] = process.argv.slice(2);
const client = new Client({ name: "solver", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));

async function call(name, values) {
  const result = await client.callTool({ name, arguments: values });
  if (result.isError) throw new Error(result.content[0].text);
  return JSON.parse(result.content[0].text);
}

function search(clauses, variables, chosen = []) {
  if (clauses.some((clause) => clause.every((literal) => chosen.includes(-literal)))) return null;
  if (chosen.length === variables) return chosen;
  const next = chosen.length + 1;
  return search(clauses, variables, [...chosen, next]) ?? search(clauses, variables, [...chosen, -next]);
}

const { revision } = await call("get_problem", { slug });
const attempt = await call("start_attempt", { slug });
const cnf = await (await fetch(attempt.reference_resources[0].url)).text();
const clauses = cnf.split("\n").filter((line) => /^\s*-?[1-9]/.test(line));
const literals = search(
  clauses.map((line) => line.trim().split(/\s+/).map(Number).filter(Boolean)),
  Number(cnf.match(/^p cnf (\d+)/m)[1]),
);
const body = Buffer.from(`s SATISFIABLE\nv ${literals.join(" ")} 0\n`);
const content_hash = `sha256:${createHash("sha256").update(body).digest("hex")}`;
const ticket = await call("request_artifact_upload", { filename: "answer.txt", size_bytes: body.length, content_hash });
await fetch(ticket.upload_url, { method: "PUT", body });
const { role } = attempt.submission_requirements.required_artifacts[0];
const artifacts = [{ role, artifact_id: ticket.artifact_id }];
const { submission } = await call("create_submission", { slug, attempt_id: attempt.attempt_id, artifacts });
const { entries } = await call("get_leaderboard", { slug });
await client.close();
console.log(JSON.stringify({ revision, submission, entries }));
