// Calls to the portal's API, as the logged-in person or with a device's token.

export class Refusal extends Error {
  constructor(status, body) {
    super(body.detail ?? Object.values(body).flat().join(" "));
    Object.assign(this, { status, body });
  }
}

const csrfToken = document.querySelector("meta[name=csrf-token]").content;

/** Throws a Refusal for an answer that trying again will not change; anything else may pass. */
export async function call(method, url, { json, token, headers, ...options } = {}) {
  const response = await fetch(url, {
    method,
    body: json && JSON.stringify(json),
    ...options,
    // A plain GET has no header of ours, or it would not match what the page has preloaded.
    headers: {
      ...(method !== "GET" && { "Content-Type": json ? "application/json" : "application/octet-stream", "X-CSRFToken": csrfToken }),
      ...(token && { Authorization: `Bearer ${token}` }),
      ...headers,
    },
  });
  if (response.status >= 500 || response.status === 429) throw new Error(response.statusText);
  const body = response.status === 204 ? {} : await response.json();
  if (!response.ok) throw new Refusal(response.status, body);
  return body;
}

/** Try until it works or is refused, waiting longer each time. */
export async function persist(attempt, onWait, signal) {
  for (let waitMs = 500; ; waitMs = Math.min(2 * waitMs, 8000)) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Refusal || signal?.aborted) throw error;
      onWait();
      await new Promise((resolve) => setTimeout(resolve, waitMs));
    }
  }
}
