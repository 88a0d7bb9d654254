// The pull requests of GitHub and the merge requests of GitLab on loopback, as far as gh and glab ask for them.
// Usage: mock-forge.cjs <bare repository> <state.json>. It prints its port, and ends with its standard input.
//
// The project is shop/cart, and ann/cart is a fork of it, with the same branches.
// It also serves as the programs' proxy, and passes nothing on. The state is the list of requests, which a test may edit.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const http = require("node:http");

/** @typedef {{number: number, from: string, isFork: boolean, to: string, title: string, body: string, draft: boolean, open: boolean, commit: string}} Request */
/** @typedef {Record<string, any>} Json */

const [repository, stateFile] = process.argv.slice(2);

/** @type {(...words: string[]) => string} */
const git = (...words) => execFileSync("git", ["-C", repository, ...words], { encoding: "utf8" }).trim();

/** Both platforms refuse a second request for a branch, and GitHub one with no commits.
 * @type {(requests: Request[], fields: Omit<Request, "number" | "open" | "commit">) => Request} */
function create(requests, fields) {
  if (requests.some((it) => it.open && it.from === fields.from)) throw new Error("a request for this branch exists");
  if (!git("rev-list", `${fields.to}..${fields.from}`)) throw new Error("no commits between the branches");
  const request = { ...fields, number: requests.length + 1, open: true, commit: git("rev-parse", fields.from) };
  requests.push(request);
  return request;
}

/** @type {(it: Request) => Json} */
const onGithub = (it) => ({
  id: `PR_${it.number}`,
  number: it.number,
  url: `http://github.localhost/shop/cart/pull/${it.number}`,
  state: it.open ? "OPEN" : "MERGED",
  title: it.title,
  body: it.body,
  isDraft: it.draft,
  headRefName: it.from,
  headRefOid: it.commit,
  baseRefName: it.to,
  isCrossRepository: it.isFork,
  headRepositoryOwner: { login: it.isFork ? "ann" : "shop" },
});

/** @type {(requests: Request[], query: Json) => Json} */
function github(requests, { query, variables = {} }) {
  const input = variables.input ?? {};
  const named = requests.find((it) => `PR_${it.number}` === input.pullRequestId || it.number === variables.pr_number);
  if (query.includes("createPullRequest")) {
    const { headRefName: head, baseRefName: to, title, body, draft = false } = input;
    const [from, isFork] = [head.replace(/^ann:/, ""), head.startsWith("ann:")];
    return { createPullRequest: { pullRequest: onGithub(create(requests, { from, isFork, to, title, body, draft })) } };
  }
  if (named && query.startsWith("mutation")) {
    named.body = input.body ?? named.body;
    named.draft = query.includes("convertPullRequestToDraft") || (named.draft && !query.includes("ReadyForReview"));
    return {};
  }
  if (query.includes("PullRequestProjectItems")) return {};
  if (named) return { repository: { pullRequest: onGithub(named) } };
  if (query.includes("pullRequests(")) {
    const nodes = requests.filter((it) => it.from === (variables.headBranch ?? variables.headRefName)).map(onGithub);
    return { repository: { pullRequests: { totalCount: nodes.length, nodes, pageInfo: { hasNextPage: false } } } };
  }
  if (query.includes("repository(")) {
    const owner = { login: "shop" };
    return { repository: { id: "R_1", name: "cart", owner, viewerPermission: "WRITE", defaultBranchRef: { name: "main" } } };
  }
  return {};
}

/** @type {(it: Request) => Json} */
const onGitlab = (it) => ({
  id: it.number,
  iid: it.number,
  web_url: `http://gitlab.localhost/shop/cart/-/merge_requests/${it.number}`,
  state: it.open ? "opened" : "merged",
  title: it.title,
  description: it.body,
  draft: it.draft,
  source_branch: it.from,
  target_branch: it.to,
  sha: it.commit,
  project_id: 1,
  source_project_id: it.isFork ? 2 : 1,
  target_project_id: 1,
  created_at: "2026-01-01T00:00:00Z",
});

/** @type {(requests: Request[], method: string, url: URL, input: Json) => Json} */
function gitlab(requests, method, url, input) {
  const isFork = /projects\/(2|ann)/.test(url.pathname);
  const isDraft = /^draft:/i.test(input.title ?? "");
  const named = requests.find((it) => url.pathname.endsWith(`/merge_requests/${it.number}`));
  if (named && method === "PUT") {
    Object.assign(named, { body: input.description ?? named.body }, input.title && { title: input.title, draft: isDraft });
  }
  if (named) return onGitlab(named);
  if (url.pathname.endsWith("/merge_requests") && method === "POST") {
    const { source_branch: from, target_branch: to, title, description: body } = input;
    return onGitlab(create(requests, { from, isFork: isFork && input.target_project_id === 1, to, title, body, draft: isDraft }));
  }
  if (url.pathname.endsWith("/merge_requests")) {
    return requests.filter((it) => it.from === url.searchParams.get("source_branch")).map(onGitlab);
  }
  const [id, path] = isFork ? [2, "ann/cart"] : [1, "shop/cart"];
  const web_url = `http://gitlab.localhost/${path}`;
  return { id, path_with_namespace: path, default_branch: "main", merge_requests_enabled: true, web_url, http_url_to_repo: `${web_url}.git` };
}

const server = http.createServer(async (request, response) => {
  const input = JSON.parse(Buffer.concat(await request.toArray()).toString() || "{}");
  const url = new URL(request.url ?? "", "http://localhost");
  /** @type {Request[]} */
  const requests = JSON.parse(fs.readFileSync(stateFile, "utf8"));
  let [status, answer] = [200, {}];
  try {
    if (!`${request.headers.authorization} ${request.headers["private-token"]}`.includes("mock-token")) throw new Error("Bad credentials");
    for (const open of requests.filter((it) => it.open)) open.commit = git("rev-parse", open.from);
    answer = url.pathname.includes("/api/v4/") ? gitlab(requests, request.method ?? "", url, input) : { data: github(requests, input) };
    fs.writeFileSync(stateFile, JSON.stringify(requests));
  } catch (error) {
    [status, answer] = [422, { message: String(error) }];
  }
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(answer));
});
server.listen(0, "127.0.0.1", () => console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port));
process.stdin.resume().on("end", () => process.exit());
