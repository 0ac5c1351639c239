import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { createAgent } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { FilesToolkit } from 'toolwright/toolkits';
import { caller, temporaryFolder } from './support/calling';

const folder = temporaryFolder();

/** A root with these files, beside a folder whose name starts like the root's and which must stay out of reach. */
function setUp(contents = {}, options = {}) {
  const root = join(fs.mkdtempSync(join(folder, 'case-')), 'root');
  const outside = `${root}-other`;
  for (const [path, content] of Object.entries({ ...contents, '../root-other/private.txt': 'private' })) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    fs.writeFileSync(join(root, path), content as string);
  }
  fs.mkdirSync(root, { recursive: true });
  const link = (path, target) => fs.symlinkSync(target, join(root, path));
  const toolkit = new FilesToolkit({ root, write: true, ...options });
  return { root, outside, link, toolkit, ...caller(toolkit, { approve: () => true }) };
}

test('lists, reads and searches', async () => {
  const files = setUp({ 'a.txt': 'One\nTwo fox\n', 'docs/fox.md': 'FOX', 'empty.txt': '' });
  expect(await files.ok('list_files')).toBe('a.txt (12 bytes)\ndocs/\nempty.txt (0 bytes)');
  expect(await files.ok('list_files', { recursive: true })).toContain('docs/\ndocs/fox.md (3 bytes)');
  expect(await files.ok('read_file', { path: 'a.txt', line: 2 })).toBe('Two fox\n');
  expect(await files.ok('read_file', { path: 'empty.txt' })).toBe('[The file is empty.]');
  expect(await files.ok('search_files', { query: 'Fox' })).toBe('a.txt:2: Two fox\ndocs/fox.md\ndocs/fox.md:1: FOX');
  expect(await files.ok('search_files', { query: 'two', path: 'docs' })).toBe('Nothing matches.');
  for (const path of ['./docs/fox.md', 'docs\\fox.md', 'docs/../docs//fox.md', join(files.root, 'docs/fox.md')]) {
    expect(await files.ok('read_file', { path })).toBe('FOX');
  }
});

test('nothing outside the root is reached, and no answer tells what is there', async () => {
  const files = setUp();
  files.link('file', join(files.outside, 'private.txt'));
  files.link('folder', files.outside);
  files.link('dangling', join(files.outside, 'new.txt'));
  files.link('loop', 'loop');
  const direct = ['..', '../root-other/private.txt', '..\\root-other\\new.txt', join(files.outside, 'private.txt')];
  for (const path of [...direct, 'file', 'folder', 'folder/private.txt', 'folder/new/new.txt', 'dangling', 'loop']) {
    const answers = await Promise.all([
      files.error('read_file', { path }),
      files.error('list_files', { path }),
      files.error('search_files', { path, query: 'private' }),
      files.error('write_file', { path, content: 'changed' }),
    ]);
    expect(answers).toEqual(
      Array(4).fill('That path leads outside the root folder. Use a relative path from list_files.'),
    );
  }
  expect(await files.ok('list_files', { recursive: true })).toBe('The folder is empty.');
  expect(await files.ok('search_files', { query: 'private' })).toBe('Nothing matches.');
  expect(fs.readdirSync(files.outside)).toEqual(['private.txt']);
  expect(fs.readFileSync(join(files.outside, 'private.txt'), 'utf8')).toBe('private');
});

test('links within the root work, and a cycle of them ends', async () => {
  const files = setUp({ 'docs/a.txt': 'text' });
  files.link('docs/up', '..');
  expect(await files.ok('read_file', { path: 'docs/up/docs/a.txt' })).toBe('text');
  expect(await files.ok('list_files', { recursive: true })).toBe('docs/\ndocs/a.txt (4 bytes)\ndocs/up/');
});

test('secrets are hidden, under other names too', async () => {
  const paths = [
    '.env',
    '.git/config',
    'app/.env.local',
    'prod.env',
    'tls/Server.KEY',
    'id_rsa',
    'credentials.json',
    'token.json',
  ];
  const files = setUp(Object.fromEntries(paths.map((path) => [path, 'token'])));
  files.link('settings', '.env');
  files.link('history', '.git');
  for (const path of [...paths, 'settings', 'history/config', '.git/hooks/pre-commit']) {
    expect(await files.error('read_file', { path })).toMatch(/hidden/);
    expect(await files.error('write_file', { path, content: '' })).toMatch(/hidden/);
  }
  expect(await files.ok('list_files', { recursive: true })).toBe('app/\ntls/');
  expect(await files.ok('search_files', { query: 'token' })).toBe('Nothing matches.');
});

test('hide shows and hides other paths', async () => {
  const hide = (path, isSecret) => path === 'drafts' || (isSecret && path !== '.github');
  const files = setUp({ '.github/ci.yml': '', '.env': '', 'drafts/a.txt': '' }, { hide });
  expect(await files.ok('list_files', { recursive: true })).toBe('.github/\n.github/ci.yml (0 bytes)');
});

test('says why something cannot be read, with no path of the host', async () => {
  const contents = { binary: '\0\x01', latin: Buffer.from('café', 'latin1'), huge: 'x'.repeat(101), 'docs/a': 'a' };
  const files = setUp(contents, { maxFileBytes: 100 });
  execFileSync('mkfifo', [join(files.root, 'pipe')]);
  const reasons = {
    binary: 'not UTF-8',
    latin: 'not UTF-8',
    huge: 'the limit is 100',
    pipe: 'pipe',
    docs: 'folder',
    absent: 'no such file',
    'docs/a/b': 'not a directory',
    'a\0b': 'NUL',
    ['x'.repeat(300)]: 'name too long',
  };
  for (const [path, reason] of Object.entries(reasons)) {
    const text = await files.error('read_file', { path });
    expect(text).toContain(reason);
    expect(text).not.toContain(folder);
  }
  expect(await files.error('write_file', { path: 'pipe', content: '' })).toContain('pipe');
  expect(await files.ok('search_files', { query: 'xx' })).toMatch(/^Nothing matches.\n\[3 file\(s\) not searched/);
});

test('a long file comes in parts that join up', async () => {
  const files = setUp({ long: 'abc😀defg' }, { maxOutputChars: 4 });
  const first = await files.ok('read_file', { path: 'long' });
  expect(first).toBe('abc😀\n[4 more characters. To go on, repeat the call with offset 5.]');
  expect(await files.ok('read_file', { path: 'long', offset: 5 })).toBe('defg');
  expect(await files.error('read_file', { path: 'long', offset: 50 })).toMatch(/past the end/);
  expect(await files.error('read_file', { path: 'long', line: 2 })).toBe('The file ends at line 1.');
});

test.each(['x\nCafé noir', '\ufeffx\r\nCafé noir\r\n', 'x\rCafe\u0301\u00a0 noir'])(
  'finds the same line in %j',
  async (text) => {
    const files = setUp({ menu: text });
    expect(await files.ok('search_files', { query: 'CAFÉ NOIR' })).toMatch(/^menu:2: Caf.+noir$/);
    expect(await files.ok('read_file', { path: 'menu' })).toMatch(/^x/);
    expect(await files.ok('read_file', { path: 'menu', line: 2 })).toMatch(/^Caf/);
  },
);

test('a search takes its query as plain text, and bounds what it gives', async () => {
  const long = `${'a'.repeat(1e6 - 3)} (a+)+$ ${'a'.repeat(1e6)}`;
  const files = setUp({ long, many: 'hit\n'.repeat(1000) }, { maxOutputChars: 500 });
  expect(await files.ok('search_files', { query: '(a+)+$' })).toMatch(/^long:1: …a{99} \(a\+\)\+\$ a{193}…$/);
  expect(await files.ok('search_files', { query: 'hit' })).toMatch(/^[^]{400,500}\[There is more/);
});

test('writes a new file, and replaces one without changing its mode or its other names', async () => {
  const files = setUp();
  const other = join(files.outside, 'private.txt');
  fs.chmodSync(other, 0o640);
  fs.linkSync(other, join(files.root, 'linked'));
  expect(await files.ok('write_file', { path: 'new/é.txt', content: 'é' })).toBe('Wrote 2 bytes to new/é.txt.');
  await files.ok('write_file', { path: 'linked', content: 'changed' });
  expect(await files.ok('read_file', { path: 'linked' })).toBe('changed');
  expect(fs.statSync(join(files.root, 'linked')).mode & 0o777).toBe(0o640);
  expect(fs.readFileSync(other, 'utf8')).toBe('private');
  expect(fs.readdirSync(files.root, { recursive: true }).sort()).toEqual(['linked', 'new', 'new/é.txt']);
});

test('writing is off by default, and needs approval when it is on', async () => {
  const args = { path: 'a.txt', content: 'text' };
  const readOnly = setUp({}, { write: undefined });
  const model = scriptedModel([{ calls: [{ name: 'write_file', args }] }, 'I cannot.']);
  await createAgent({ model, toolkits: [readOnly.toolkit] }).invoke('Write.');
  expect(model.requests[0].tools.map((tool) => tool.name)).toEqual(['list_files', 'read_file', 'search_files']);

  const writable = setUp();
  expect(await writable.error('write_file', args, { approve: undefined })).toMatch(/approv/);
  expect([...fs.readdirSync(readOnly.root), ...fs.readdirSync(writable.root)]).toEqual([]);
});

test.each([undefined, { root: '' }, { root: join(folder, 'absent') }])('needs a folder that exists (%#)', (options) => {
  expect(() => new FilesToolkit(options)).toThrow('needs a folder that exists');
});
