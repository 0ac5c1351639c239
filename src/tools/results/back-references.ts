import type { JsonObject } from '../../json/json-value';
import { setOwn } from '../../json/plain-json';

const isNode = (value: unknown): value is JsonObject => typeof value === 'object' && value !== null;

/**
 * Makes a tree of JSON data that may be circular, in place. An object that leads into a circle is written once,
 * where it is nearest to the root, and is a marker everywhere else. Cutting only at ancestors would write entities
 * that all refer to each other once for every route between them.
 */
export function markBackReferences(root: unknown): void {
  if (!isNode(root)) return;
  const circular = nodesThatReachACircle(root);
  const places = new Map<JsonObject, string>(circular.has(root) ? [[root, '$']] : []);
  for (const [node, place] of places) {
    for (const [key, child] of Object.entries(node)) {
      if (!isNode(child) || !circular.has(child)) continue;
      if (places.has(child)) setOwn(node, key, `[Circular: see ${places.get(child)}]`);
      else places.set(child, shortened(Array.isArray(node) ? `${place}[${key}]` : `${place}.${key}`));
    }
  }
}

const shortened = (place: string): string => (place.length > 200 ? `…${place.slice(-199)}` : place);

/** Takes away the objects that hold no other, again and again. */
function nodesThatReachACircle(root: JsonObject): Map<JsonObject, unknown> {
  const nodes = new Map([[root, { holders: [] as JsonObject[], held: 0 }]]);
  for (const [node, entry] of nodes) {
    for (const child of Object.values(node).filter(isNode)) {
      if (!nodes.has(child)) nodes.set(child, { holders: [], held: 0 });
      nodes.get(child)!.holders.push(node);
      entry.held++;
    }
  }
  const leaves = [...nodes.keys()].filter((node) => nodes.get(node)!.held === 0);
  for (const leaf of leaves) {
    for (const holder of nodes.get(leaf)!.holders) if (--nodes.get(holder)!.held === 0) leaves.push(holder);
    nodes.delete(leaf);
  }
  return nodes;
}
