// Large data is carried compressed, to keep the page small.

/** Return a `Response` with the bytes of a text that Python's `compressed` made. */
export function inflate(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let place = 0; place < bytes.length; place += 1) bytes[place] = characters.charCodeAt(place);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}
