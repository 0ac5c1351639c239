/* istanbul ignore file -- a job, sent to a child process as source text */
import type { BigNumber, FunctionNode, MathJsInstance, MathNode, OperatorNode } from 'mathjs' with {
  'resolution-mode': 'import',
};
import type { Host } from '../../sandbox/child';

/** The parts of `math.Unit` that its types leave out. */
interface UnitSystems {
  UNIT_SYSTEMS: Record<string, object>;
  setUnitSystem(name: string): void;
}

/** Sets the precision. mathjs builds its functions on first use, so this also makes it build the usual ones. */
export function prepareMath(math: MathJsInstance): MathJsInstance {
  // With the default tolerances, 10^20 + 1 equals 10^20.
  (math.config as (options: object) => void)({ number: 'BigNumber', precision: 500, relTol: 1e-320, absTol: 1e-320 });
  math.format(math.evaluate('(1 + 2 - 3) * 4 / 5^6'));
  return math;
}

/** Evaluates with 500 digits, of which 310 are trusted, and refuses a step whose answer depends on the others. */
export function evaluateExpression(expression: string, math: MathJsInstance, host: Host): string {
  const EXACT_DIGITS = 310;
  const NOISE_DIGITS = 400;
  const SHOWN_DIGITS = 30;
  const FLOAT_DIGITS = 14;
  const MAX_EXPONENT = 100_000;
  const MAX_RESULT_CHARS = 10_000;
  // These reach into the library, or compute in binary floating point behind the checks below.
  const UNAVAILABLE =
    /^(import|createUnit|config|evaluate|parser?|compile|chain|help|typed|resolve|reviver|simplify\w*|rationalize|derivative|number|numeric|format|print)$/;
  // These need only the leading digits of their operands, so they are right at any magnitude.
  const SCALING =
    /^(multiply|divide|pow|unaryMinus|unaryPlus|abs|sqrt|cbrt|nthRoot|exp|ln|log|log2|log10|prod|max|min)$/;

  let isRounded = false;

  function fail(message: string): never {
    throw new Error(message);
  }

  function mapNumbers(value: unknown, change: (number: BigNumber) => BigNumber): unknown {
    if (math.isMatrix(value)) return value.map((item) => mapNumbers(item, change));
    if (typeof value === 'number' && !Number.isFinite(value)) return change(math.bignumber(value));
    return math.isBigNumber(value) ? change(value) : value;
  }

  function inRange(number: BigNumber): BigNumber {
    if (!number.isFinite()) fail('The result is undefined or infinite, as after a division by zero or an overflow.');
    if (Math.abs(number.e) <= MAX_EXPONENT) return number;
    return fail(`A number is too ${number.e > 0 ? 'large' : 'small'}: the limit is 10^±${MAX_EXPONENT}.`);
  }

  function withAllDigits(number: BigNumber): BigNumber {
    if (Math.abs(inRange(number).e) < EXACT_DIGITS) return number;
    return fail(`A number beyond 10^±${EXACT_DIGITS} can be multiplied or divided, but not used exactly in this way.`);
  }

  const checks = {
    $operand: (value: unknown) => mapNumbers(value, withAllDigits),
    $result: (value: unknown) => mapNumbers(value, inRange),
    // What is left of sin(pi) or sqrt(2)^2 - 2 is rounding noise, and tan(pi / 2) is its inverse.
    $cancelling: (value: unknown) => mapNumbers(value, (n) => (n.e < -NOISE_DIGITS ? n.times(0) : inRange(n))),
    $pole: (value: unknown) =>
      mapNumbers(checks.$cancelling(value), (n) => inRange(n.e > NOISE_DIGITS / 2 ? n.div(0) : n)),
  };
  const through = (check: keyof typeof checks, node: MathNode): MathNode => new math.FunctionNode(check, [node]);

  function checked(original: MathNode): MathNode {
    if (math.isSymbolNode(original) && UNAVAILABLE.test(original.name)) fail(`${original.name} is not available.`);
    // A method may change what it is called on, and a physical constant is an object that mathjs keeps.
    if (math.isAccessorNode(original) || (math.isSymbolNode(original) && math.isUnit(Object(math)[original.name]))) {
      host.retire();
    }
    const node = original.map(checked);
    if (!math.isOperatorNode(node) && !math.isFunctionNode(node)) return node;
    const step = node as OperatorNode | FunctionNode;
    const name = typeof step.fn === 'string' ? step.fn : step.fn.name;
    const isScaling = SCALING.test(name);
    // The last digit of an exponent decides the sign of (-1)^n.
    const needsDigits = (index: number): boolean => !isScaling || (name === 'pow' && index === 1);
    step.args = step.args.map((arg, index) => (needsDigits(index) ? through('$operand', arg) : arg));
    if (/^(tan|cot|sec|csc)$/.test(name)) return through('$pole', step);
    return through(/^(add|subtract|sum|mean|mod|det|sin|cos|ln|log\d*)$/.test(name) ? '$cancelling' : '$result', step);
  }

  function showNumber(number: BigNumber, maxDigits: number): string {
    const value = inRange(number).toSignificantDigits(NOISE_DIGITS);
    const isWhole = maxDigits === SHOWN_DIGITS && value.isInteger() && value.e < EXACT_DIGITS;
    if (isWhole) return value.toFixed();
    const shown = value.toSignificantDigits(
      Math.max(maxDigits, value.e < SHOWN_DIGITS && maxDigits === SHOWN_DIGITS ? value.e + 3 : 0),
    );
    isRounded ||= !shown.equals(value);
    return Math.abs(shown.e) < SHOWN_DIGITS ? shown.toFixed() : shown.toExponential();
  }

  function show(value: unknown): string {
    if (math.isResultSet(value)) return value.entries.map(show).join('\n');
    if (value === undefined || typeof value === 'function') fail('The expression has no value. End it with one.');
    // Complex numbers, and the factors between units, are binary floating point.
    return math.format(value, (number: number | BigNumber) => {
      const isFloat = typeof number === 'number';
      isRounded ||= isFloat && Math.abs(number) > Number.MAX_SAFE_INTEGER;
      return showNumber(math.bignumber(number), isFloat || math.isUnit(value) ? FLOAT_DIGITS : SHOWN_DIGITS);
    });
  }

  const scope = new Map<string, unknown>(Object.entries({ ...checks, ln: math.log }));
  // mathjs shows a result in the units that it read last: after 1 BTU, 10 N * 2 m would no longer be 20 J.
  const units = math.Unit as unknown as UnitSystems;
  const firstUnits = { ...units.UNIT_SYSTEMS.auto };
  let text: string;
  try {
    text = show(checked(math.parse(expression)).evaluate(scope)) || show(undefined);
  } catch (error) {
    // These come from the middle of a step, which may have raised the precision for its own use.
    if (/DecimalError|RangeError/.test(String(error))) host.retire();
    throw error;
  } finally {
    units.UNIT_SYSTEMS.auto = firstUnits;
    units.setUnitSystem('auto');
  }
  if (text.length > MAX_RESULT_CHARS) fail(`The result is longer than ${MAX_RESULT_CHARS} characters.`);
  return isRounded ? `${text} (rounded)` : text;
}
