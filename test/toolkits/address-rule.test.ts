import { addressRule } from '../../src/toolkits/web/address-rule';

// These are only judged as text. No request is made.
const NOT_PUBLIC = `
  0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.255.254 169.254.0.1 169.254.169.254 172.16.0.1 172.31.255.255
  192.0.0.192 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16
  :: ::1 fe80::1 fe80::1%eth0 fec0::1 fc00::1 fd00:ec2::254 ff02::1 2001:db8::1 100::1 4000::1
  ::ffff:127.0.0.1 ::ffff:a00:1 ::127.0.0.1 ::7f00:1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::808:808 2002:7f00:1::
  2001:0:808:808::f5ff:fffe 2600::5efe:a00:1 2600::200:5efe:a00:1 localhost 0x7f.1 2130706433`;
const PUBLIC = '8.8.8.8 172.15.255.255 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808';

const list = (text) => text.trim().split(/\s+/);

test('refuses what is not public, in any spelling', () => {
  expect(list(NOT_PUBLIC).filter(addressRule([]))).toEqual([]);
});

test('passes public addresses', () => {
  expect(list(PUBLIC).filter(addressRule([]))).toEqual(list(PUBLIC));
});

test('passes what is allowed, and no more', () => {
  const passed = list(NOT_PUBLIC).filter(addressRule(['10.0.0.0/8', '::1']));
  expect(passed).toEqual(['10.0.0.1', '::1', '::ffff:a00:1']);
});

test.each(['localhost', '10/8', '10.0.0.0/33', ''])('refuses to allow %j', (entry) => {
  expect(() => addressRule([entry])).toThrow('IP addresses and CIDR ranges');
});
