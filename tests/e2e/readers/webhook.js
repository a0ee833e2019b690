// Verifies a webhook, given as {secret, headers, body} on standard input, with the reference library. Prints the event.
const { Webhook } = require("standardwebhooks");

const { secret, headers, body } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(new Webhook(secret).verify(body, headers)));
