/** Whether the texts hold every word of the filter, and none of those written as `-word`. */
export function matcherFor(filter: string): (...texts: (string | undefined)[]) => boolean {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return () => true;
  return (...texts) => {
    const text = texts.join('\n').toLowerCase();
    return words.every((word) => (/^-./.test(word) ? !text.includes(word.slice(1)) : text.includes(word)));
  };
}
