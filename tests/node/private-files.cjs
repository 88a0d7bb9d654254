// Serves a folder on loopback to those who have the password, as git's plain HTTP transport reads it.
// Usage: private-files.cjs <folder> <password>. It prints its port, and ends with its standard input.
const fs = require("node:fs");
const http = require("node:http");

const [folder, password] = process.argv.slice(2);
const server = http.createServer((request, response) => {
  const credentials = Buffer.from(request.headers.authorization?.split(" ")[1] ?? "", "base64").toString();
  if (!credentials.endsWith(`:${password}`)) return response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
  const file = folder + new URL(request.url ?? "", "http://localhost").pathname;
  fs.readFile(file, (error, content) => response.writeHead(error ? 404 : 200).end(content));
});
server.listen(0, "127.0.0.1", () => console.log(/** @type {import("node:net").AddressInfo} */ (server.address()).port));
process.stdin.resume().on("end", () => process.exit());
