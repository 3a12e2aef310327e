// Reads the site's answers in JSON. A proxy in front of it refuses with a page of its own.

/** A proxy's refusal comes back as an `error` too. It throws if the site is out of reach. */
async function answerIn(reply) {
  const isJson = reply.headers.get("Content-Type")?.startsWith("application/json");
  if (isJson || reply.status < 400 || reply.status >= 500) return reply.json();
  const proxy = "the web server in front of this site";
  if (reply.status === 413) return { error: `That is too large for ${proxy}. Its limit is set by whoever runs the site.` };
  if (reply.status === 429) return { error: `That is too many requests for ${proxy}. Try again in a minute.` };
  return { error: `That was refused by ${proxy}, with the status ${reply.status}.` };
}
