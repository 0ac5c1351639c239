const { DENIED, ORDERS, VALUE } = require('./refunds.cjs');

const DUE = ORDERS.map(({ id }) => id).filter((id) => id !== DENIED);

/**
 * Holds a job to its guarantees, and says whether it came to its value. It may fall short only if the log, as the kill
 * left it, had refunds in `doubt` that are not idempotent.
 */
export function checkRefunds({ output, refunds, doubt, idempotent, isDelegated = false }) {
  const ids = refunds.map(({ id }) => id);
  expect(ids).not.toContain(DENIED);
  // An idempotent refund may be sent again, under the key by which the payment service knows it.
  const payments = idempotent ? new Set(refunds.map((refund) => JSON.stringify(refund))).size : ids.length;
  expect(payments).toBe(new Set(ids).size);
  expect(doubt).toEqual(expect.arrayContaining(ids.filter((id, at) => ids.indexOf(id) !== at)));
  for (const id of ids) expect(output.split('These calls ran inside it').at(-1)).toContain(`{"id":${id},`);

  const unknown = idempotent ? [] : doubt;
  const toldUnknown = /refund has an unknown outcome.*/.exec(output)?.[0].match(/(?<="id":)\d+/g) ?? [];
  expect(toldUnknown.map(Number).sort()).toEqual(unknown.toSorted());
  if (isDelegated) {
    // A sub-agent is told of each unknown outcome, and goes on.
    const answers = ORDERS.map(({ id, cents }) =>
      id === DENIED
        ? expect.stringContaining('denied')
        : unknown.includes(id)
          ? expect.stringContaining('unknown')
          : String(cents),
    );
    expect(output.split('\n').slice(0, ORDERS.length)).toEqual(answers);
  } else if (unknown.length > 0) {
    expect(output).toMatch(/^The script was stopped at its call of refund: .* outcome is unknown/);
    return false;
  } else expect(output.split('\n')[0]).toBe(VALUE);
  expect([...new Set([...ids, ...unknown])].sort()).toEqual(DUE.toSorted());
  return unknown.length === 0;
}
