// The simulated elections in which the reader's calls come true.

/** For each unit, a byte for each draw: 1 where the Democrat wins. */
export function unpackWins({ wins, units, draws }) {
  const bits = atob(wins);
  const stride = bits.length / units.length;
  return units.map((_, unit) => {
    const won = new Uint8Array(draws);
    for (let draw = 0; draw < draws; draw += 1) {
      won[draw] = (bits.charCodeAt(unit * stride + (draw >> 3)) >> (draw & 7)) & 1;
    }
    return won;
  });
}

/** How many draws keep to `calls`, each unit's chance in them, and that of each count of seats. */
export function supposing({ units, draws, seats, fixed, total }, wins, calls) {
  let kept = Uint32Array.from({ length: draws }, (_, draw) => draw);
  for (const [unit, party] of calls) {
    const won = wins[units.indexOf(unit)];
    kept = kept.filter((draw) => won[draw] === Number(party === "dem"));
  }
  const totals = new Uint16Array(kept.length).fill(fixed);
  const chances = wins.map((won, unit) => {
    let count = 0;
    for (let n = 0; n < kept.length; n += 1) {
      count += won[kept[n]];
      totals[n] += won[kept[n]] * seats[unit];
    }
    return [units[unit], count / kept.length];
  });
  const counts = new Array(total + 1).fill(0);
  for (const count of totals) counts[count] += 1;
  return {
    kept: kept.length,
    chances: new Map(chances),
    mean: totals.reduce((sum, count) => sum + count, 0) / kept.length,
    between: (first, last) =>
      counts.slice(first, last + 1).reduce((sum, count) => sum + count, 0) / kept.length,
  };
}
