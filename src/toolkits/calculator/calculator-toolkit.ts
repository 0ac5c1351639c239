import { requireOptional } from '../../errors/require-optional';
import { Arg, Tool, ToolException, Toolkit } from '../../index';
import { InjectSignal } from '../inject-signal';
import { runIsolated } from '../../sandbox/run-isolated';
import { checkedLimits } from '../options';
import { evaluateExpression, prepareMath } from './evaluate-expression';

export interface CalculatorOptions {
  /** How long one calculation may take. Default: 3,000. */
  timeoutMs?: number;
}

const SPELLINGS: Record<string, string> = {
  '**': '^',
  '×': '*',
  '·': '*',
  '÷': '/',
  '−': '-',
  π: 'pi',
  '²': '^2',
  '³': '^3',
  '\r': '',
  '\u00a0': ' ',
};

/** The tool `calculate`: decimal arithmetic that is exact, or says that it was rounded. Needs the package `mathjs`. */
@Toolkit()
export class CalculatorToolkit {
  private readonly limits: Required<CalculatorOptions>;
  // The single-file build loads several times faster than the package's main entry.
  private readonly mathjs = requireOptional(
    () => require.resolve('mathjs/lib/browser/math.js'),
    'CalculatorToolkit',
    'mathjs',
  );

  constructor(options: CalculatorOptions = {}) {
    this.limits = checkedLimits('CalculatorToolkit', options, { defaults: { timeoutMs: 3000 } });
  }

  @Tool({
    description:
      'Evaluate a maths expression in exact decimal arithmetic. It knows + - * / ^ mod !, functions such as sqrt, ' +
      'round(x, digits), log (natural), log10, sin (radians), mean and combinations, matrices, and units: 5 inch to cm.',
    handleToolError: true,
    readOnly: true,
  })
  async calculate(
    @Arg('expression', {
      type: () => String,
      description: 'Such as (1200 * 1.05^3) / 12. Write numbers with a decimal point and no thousands separators.',
      maxLength: 10_000,
    })
    expression: string,
    @InjectSignal() signal?: AbortSignal,
  ): Promise<string> {
    const input = expression.replace(/\*\*|[^]/g, (symbol) => SPELLINGS[symbol] ?? symbol).trim();
    refuseAmbiguity(input);
    return runIsolated(evaluateExpression, {
      ...this.limits,
      subject: 'The calculation',
      input,
      packagePaths: [this.mathjs],
      prepare: prepareMath,
      keepWarm: true,
      memoryMb: 256,
      signal,
    });
  }
}

function refuseAmbiguity(expression: string): void {
  // max(1,500, 2,300) would be read as four numbers. max(100,200) is two.
  if (/\d,\d{3}\b/.test(expression) && /, |,0\d\d|^[^([]*\d,\d/.test(expression)) {
    throw new ToolException('Write 1500, not 1,500, and put a space after each comma between two arguments.');
  }
  // 200 * 15% + 10 would be read as the remainder of a division by +10.
  if (/%[ \t]*[-+\n]|\d% +[\d(]/.test(expression)) {
    throw new ToolException('That % is ambiguous. Write a percentage as 0.15, and a remainder as mod(a, b).');
  }
}
