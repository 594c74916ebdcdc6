const ranks = [(i) => i >> 2, (i) => -i, (i) => -(i >> 2), (i) => i % 7, (i) => (i * 7919) % 101, () => 0];
for (const rank of ranks) {
  for (const length of [0, 1, 2, 3, 31, 32, 33, 64, 65, 1000]) {
    const sorted = Array.from({ length }, (_, i) => i).sort((a, b) => rank(a) - rank(b));
    same(sorted.length, length);
    for (let i = 1; i < length; i++) {
      same((rank(sorted[i]) - rank(sorted[i - 1]) || sorted[i] - sorted[i - 1]) > 0, true);
    }
  }
}
