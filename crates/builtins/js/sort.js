// A stable merge sort that takes advantage of runs already in order, as Timsort does.

/** @typedef {(first: any, second: any) => number} Comparator */

/**
 * Sorts the first `count` values of a private array with no holes.
 * @type {(values: any[], count: number, compare: Comparator) => void}
 */
const SortValues = (() => {
  /** Up to this many values are sorted by insertion alone. */
  const MAX_INSERTION_RUN = 32;

  /**
   * Finds where the run that begins at `start` ends, and makes it ascend.
   * @param {any[]} values
   * @param {number} start
   * @param {number} limit
   * @param {Comparator} compare
   */
  function findRun(values, start, limit, compare) {
    let end = start + 2;
    if (end > limit) return limit;
    if (+compare(values[start + 1], values[start]) < 0) {
      // Reversing is stable only because the descent is strict.
      while (end < limit && +compare(values[end], values[end - 1]) < 0) end++;
      for (let low = start, high = end - 1; low < high; low++, high--) {
        const value = values[low];
        values[low] = values[high];
        values[high] = value;
      }
    } else {
      while (end < limit && !(+compare(values[end], values[end - 1]) < 0)) end++;
    }
    return end;
  }

  /**
   * Extends the sorted range `start..next` to `end` by binary insertion.
   * @param {any[]} values
   * @param {number} start
   * @param {number} next
   * @param {number} end
   * @param {Comparator} compare
   */
  function extendRun(values, start, next, end, compare) {
    for (; next < end; next++) {
      const value = values[next];
      let low = start;
      let high = next;
      do {
        const middle = (low + high) >> 1;
        if (+compare(value, values[middle]) < 0) high = middle;
        else low = middle + 1;
      } while (low < high);
      %CopyElements(values, low + 1, values, low, next - low);
      values[low] = value;
    }
  }

  /**
   * Merges the runs `to..right` and `right..end`.
   * @param {any[]} values
   * @param {any[]} scratch
   * @param {number} to
   * @param {number} right
   * @param {number} end
   * @param {Comparator} compare
   */
  function merge(values, scratch, to, right, end, compare) {
    let second = values[right];
    if (!(+compare(second, values[right - 1]) < 0)) return;
    const leftCount = right - to;
    %CopyElements(scratch, 0, values, to, leftCount);
    let left = 0;
    let first = scratch[0];
    for (;;) {
      if (+compare(second, first) < 0) {
        values[to] = second;
        to++;
        if (++right === end) break;
        second = values[right];
      } else {
        values[to] = first;
        to++;
        if (++left === leftCount) return;
        first = scratch[left];
      }
    }
    %CopyElements(values, to, scratch, left, leftCount - left);
  }

  /** @typedef {{ start: number, below: Run | undefined }} Run */

  return (values, count, compare) => {
    // A run length that divides `count` into just under a power of two parts keeps the merges balanced.
    let minimum = count;
    while (minimum > MAX_INSERTION_RUN) minimum = (minimum + 1) >> 1;
    /** @type {any[] | undefined} */
    let scratch;
    /** @type {Run | undefined} */
    let below;
    for (let end = 0; end < count; ) {
      let start = end;
      const limit = start + minimum < count ? start + minimum : count;
      end = findRun(values, start, count, compare);
      if (end < limit) {
        extendRun(values, start, end, limit, compare);
        end = limit;
      }
      // Each waiting run stays at least twice as long as the next, which bounds the work by n log n.
      while (below !== undefined && (end === count || start - below.start < 2 * (end - start))) {
        merge(values, (scratch ??= %ArrayCreate(count)), below.start, start, end, compare);
        start = below.start;
        below = below.below;
      }
      below = { start, below };
    }
  };
})();
