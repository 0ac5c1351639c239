import { isIP } from 'node:net';
import type { IPv4, IPv6 } from 'ipaddr.js';
import { requireOptional } from '../../errors/require-optional';
import { UsageError } from '../../index';

export type AddressRule = (address: string) => boolean;

/** In public space, but on Azure it is the host's own agent, which serves secrets. */
const AZURE_PLATFORM = '168.63.129.16';

/** Whether an IP address may be connected to: a public one, or one in `allowed` (addresses and CIDR ranges). */
export function addressRule(allowed: readonly string[]): AddressRule {
  const ipaddr = requireOptional<typeof import('ipaddr.js')>(() => require('ipaddr.js'), 'WebToolkit', 'ipaddr.js');
  const isIn = (address: IPv4 | IPv6, range: string): boolean => {
    const [base, bits] = ipaddr.parseCIDR(range);
    return address.kind() === base.kind() && address.match(base, bits);
  };
  const ranges = [...allowed].map((entry) => {
    const range = String(entry).includes('/') ? entry : `${entry}/${isIP(entry) === 4 ? 32 : 128}`;
    if (isIP(range.split('/')[0]) && ipaddr.isValidCIDR(range)) return range;
    throw new UsageError(
      `WebToolkit: allowAddresses takes IP addresses and CIDR ranges, not ${JSON.stringify(entry)}.`,
    );
  });

  function isPublic(address: IPv4 | IPv6): boolean {
    if (address.kind() === 'ipv4') return address.range() === 'unicast' && String(address) !== AZURE_PLATFORM;
    const { parts } = address as IPv6;
    const embedded = ipaddr.fromByteArray(address.toByteArray().slice(12));
    // NAT64 and ISATAP deliver to the IPv4 address in the last four bytes. 6to4 and Teredo are not 'unicast'.
    if (isIn(address, '64:ff9b::/96')) return isPublic(embedded);
    if (parts[5] === 0x5efe && (parts[4] & ~0x0300) === 0 && !isPublic(embedded)) return false;
    return address.range() === 'unicast' && isIn(address, '2000::/3');
  }

  return (text) => {
    if (!isIP(text) || !ipaddr.isValid(text)) return false;
    // This turns an IPv4-mapped address into the IPv4 address that it stands for.
    const address = ipaddr.process(text);
    return isPublic(address) || ranges.some((range) => isIn(address, range));
  };
}
