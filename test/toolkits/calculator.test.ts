import { CalculatorToolkit } from 'toolwright/toolkits';
import { caller } from './support/calling';

const calculator = caller(new CalculatorToolkit({ timeoutMs: 30_000 }));

/** Each line is an expression of its own, so one process answers a whole table. */
async function expectValues(table, suffix = '') {
  const text = await calculator.ok('calculate', { expression: Object.keys(table).join('\n') });
  expect(text).toBe(Object.values(table).join('\n') + suffix);
}

test('works as a class from the container', async () => {
  expect(await caller(CalculatorToolkit).ok('calculate', { expression: 'max(100,200)' })).toBe('200');
});

test('is exact where binary floating point is not', () =>
  expectValues({
    '0.1 + 0.2': '0.3',
    '9007199254740993 + 2': '9007199254740995',
    '2^1000 + 1': String(2n ** 1000n + 1n),
    'mod(3^600, 1000003)': String(3n ** 600n % 1000003n),
    '(10^200 + 1) - 10^200': '1',
    '10^20 + 1 == 10^20': 'false',
    '1e-30 > 0': 'true',
    'floor(2.99999999999999999999)': '2',
    'floor(1 / 3 * 3)': '1',
    'round(1.005, 2)': '1.01',
    '1000! / 998!': '999000',
    'sqrt(2)^2 - 2': '0',
    'sin(pi)': '0',
    'combinations(100, 50)': '100891344545564193334812497256',
  }));

test('reads what models write', () =>
  expectValues({
    '2 ** 10': '1024',
    '6 × 7 ÷ 2 − 1\r': '20',
    '3²': '9',
    'ln(e)': '1',
    '15% * 200': '30',
    '10 % 3': '1',
    'sin(30 deg)': '0.5',
    '5 inch to cm': '12.7 cm',
    'inv([1, 2; 3, 4])': '[[-2, 1], [1.5, -0.5]]',
    'f(x) = x^2; f(4)': '16',
  }));

test('says when a result is rounded', async () => {
  await expectValues({ '1 / 3': `0.${'3'.repeat(30)}` }, ' (rounded)');
  await expectValues({ '1000!': '4.02387260077093773543702433923e+2567' }, ' (rounded)');
  await expectValues({ 'sqrt(-2)': '1.4142135623731i' }, ' (rounded)');
});

test.each([
  ['9^9^9', /too large/],
  ['2^2000 mod 7', /not used exactly/],
  ['(1 + 1e-600) - 1', /not used exactly/],
  ['1 / 0', /division by zero/],
  ['tan(pi / 2)', /undefined/],
  ['max(1,500, 2,300)', /not 1,500/],
  ['1,500 + 2', /not 1,500/],
  ['200 * 15% + 10', /% is ambiguous/],
  ['15% (200)', /% is ambiguous/],
  ['2 +', /Unexpected end/],
  ['', /no value/],
  ['1:5000', /longer than/],
  ['import({ pi: 3 }, { override: true })', /import is not available/],
  ['cos.constructor("return 1")', /No access/],
])('refuses %j', async (expression, message) => {
  expect(await calculator.error('calculate', { expression })).toMatch(message);
});

test.each(['1e9!', 'zeros(1e5, 1e5)'])('stops %s at a limit', async (expression) => {
  const hasty = caller(new CalculatorToolkit({ timeoutMs: 200 }));
  expect(await hasty.error('calculate', { expression })).toMatch(/stopped at its (time|memory) limit/);
});

test('keeps no variable for the next call', async () => {
  await calculator.ok('calculate', { expression: 'price = 3' });
  expect(await calculator.error('calculate', { expression: 'price' })).toBe('Undefined symbol price');
});

test.each(['1 BTU', '3 kWh / 0', 'planckConstant * 1 Hz to eV', '(2 erg).toNumber()'])(
  'what follows %j is as in a new process',
  async (expression) => {
    await calculator.call('calculate', { expression });
    await expectValues({ '10 N * 2 m': '20 J' });
  },
);
