// The simulated elections in which the reader's calls come true.
// A set of draws is an array of 32-bit words with a bit for each draw, so that 100,000 draws of 435
// races are quick to go through, on a phone too.
import { inflate } from "./inflate.js";

/** Call `visit` with the number of each draw in a set. */
function forEachDraw(set, visit) {
  for (let word = 0; word < set.length; word += 1) {
    // Subtracting 1 and masking clears the lowest bit.
    for (let bits = set[word]; bits; bits &= bits - 1) {
      visit(32 * word + 31 - Math.clz32(bits & -bits));
    }
  }
}

/** For each 16-bit number, how many of its bits are set. */
const BITS_SET = new Uint8Array(2 ** 16);
for (let number = 1; number < BITS_SET.length; number += 1) {
  BITS_SET[number] = BITS_SET[number >> 1] + (number & 1);
}

/** Return how many draws are in both sets. */
function countShared(first, second) {
  let count = 0;
  for (let word = 0; word < first.length; word += 1) {
    const bits = first[word] & second[word];
    count += BITS_SET[bits & 0xffff] + BITS_SET[bits >>> 16];
  }
  return count;
}

/** Return the set of draws that the Democrat wins in each unit, and the seats won in each draw. */
export async function unpackDraws({ wins: packed, units, draws, seats, fixed }) {
  const words = new Int32Array(await inflate(packed).arrayBuffer());
  const length = words.length / units.length;
  const wins = units.map((_, unit) => words.subarray(unit * length, (unit + 1) * length));
  const totals = new Uint16Array(draws).fill(fixed);
  wins.forEach((won, unit) => {
    forEachDraw(won, (draw) => {
      totals[draw] += seats[unit];
    });
  });
  return { wins, totals };
}

/** How many draws keep to `calls`, each unit's chance in them, and that of each count of seats. */
export function supposing({ units, draws, total }, { wins, totals }, calls) {
  let matching = new Int32Array(wins[0].length);
  for (let draw = 0; draw < draws; draw += 1) matching[draw >> 5] |= 1 << (draw & 31);
  for (const [unit, party] of calls) {
    const won = wins[units.indexOf(unit)];
    matching = matching.map((bits, word) => bits & (party === "dem" ? won[word] : ~won[word]));
  }
  const kept = countShared(matching, matching);
  const counts = new Array(total + 1).fill(0);
  forEachDraw(matching, (draw) => {
    counts[totals[draw]] += 1;
  });
  return {
    kept,
    chances: new Map(wins.map((won, unit) => [units[unit], countShared(won, matching) / kept])),
    mean: counts.reduce((sum, count, seats) => sum + count * seats, 0) / kept,
    between: (first, last) =>
      counts.slice(first, last + 1).reduce((sum, count) => sum + count, 0) / kept,
  };
}
