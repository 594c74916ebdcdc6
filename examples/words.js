// Counts the words of its arguments, or of a sample sentence.

/**
 * @param {string} text
 * @returns {Map<string, number>}
 */
function countWords(text) {
  const counts = new Map();
  for (const [word] of text.toLowerCase().matchAll(/\p{Letter}+/gu)) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

console.log(countWords(process.argv.slice(2).join(" ") || "To be, or not to be"));
