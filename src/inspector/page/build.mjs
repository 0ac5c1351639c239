import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const page = 'src/inspector/page';
const outdir = 'dist/inspector/page';

const { metafile } = await build({
  entryPoints: ['main.tsx', 'main.css', 'index.html'].map((name) => join(page, name)),
  loader: { '.html': 'copy' },
  outdir,
  bundle: true,
  minify: true,
  metafile: true,
  target: ['chrome123', 'firefox120', 'safari17.5'],
  legalComments: 'none',
  banner: { js: '/* The licences of the bundled packages are in LICENSES.txt, beside this file. */' },
});

const folders = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const notices = [...new Set(folders)].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} has no licence file to ship with the inspector.`);
  return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file), 'utf8'))].join(
    '\n\n',
  );
});
writeFileSync(join(outdir, 'LICENSES.txt'), notices.join(`\n${'-'.repeat(80)}\n\n`));
