// Requests to the server, and what the page remembers across a reload.

export const session = {
  notebook: sessionStorage.notebook ?? "",
  key: sessionStorage.key ?? "",
};

export const UNREACHABLE = "groundchat is not answering. Is “groundchat serve” still running?";

/** A turn comes as lines of JSON: any pieces of its reply, and then the whole or an error. */
async function readLines(response, onPiece) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const record of lines.map((line) => JSON.parse(line))) {
      if (record.error) throw new Error(record.error.message);
      if (!("piece" in record)) return record;
      onPiece(record.piece);
    }
  }
  throw new Error(UNREACHABLE);
}

export async function call(method, path, { query, json, file, signal, onPiece } = {}) {
  const headers = { "X-Groundchat-Page": "1" };
  if (session.key) headers.Authorization = `Bearer ${session.key}`;
  if (json) headers["Content-Type"] = "application/json";
  const address = `api/${path}?${new URLSearchParams({ notebook: session.notebook, ...query })}`;
  let response;
  try {
    response = await fetch(address, { method, headers, signal, body: file ?? (json && JSON.stringify(json)) });
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
  }
  if (response.ok) return onPiece ? readLines(response, onPiece) : response.json();
  const failure = await response.json().catch(() => null);
  const message = failure?.error?.message ?? "Something went wrong; the server's log says why.";
  throw Object.assign(new Error(message), { status: response.status });
}
