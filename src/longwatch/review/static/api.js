// Requests to the server. Addresses are relative, so each carries the token that the page's own does.

export const address = (name, asked) => `api/${name}?q=${encodeURIComponent(JSON.stringify(asked))}`;

export async function request(url, options) {
  const gone = "longwatch is not answering, so nothing is being saved. Start it again, and open its new address.";
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error(gone);
  });
  if (response.ok) return response;
  if (response.status === 403) throw new Error(gone);
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(error);
}

export const read = async (name, asked = {}, signal) => (await request(address(name, asked), { signal })).json();

export const change = async (name, asked = {}) =>
  (await request(`api/${name}`, { method: "POST", body: JSON.stringify(asked) })).json();

/** What says which event is meant. */
export const gist = ({ id, video, label, start, end, box }) => ({ id, video, label, start, end, box });
