const SECRET_NAMES = [
  /^\./,
  /\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)(\.(bak|backup|old|orig|json)|~)?$/i,
  /^id_(rsa|dsa|ecdsa|ed25519)/i,
  /^(credentials|secrets?|token|client[-_]secret.*|service[-_]?account.*)\.(json|ya?ml|toml|ini)$/i,
  /^(credentials|kubeconfig)$/i,
];

/** Whether the last part of a path is a dot name, such as .env or .git, or a usual name of a key or credentials file. */
export function isSecretPath(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  return SECRET_NAMES.some((pattern) => pattern.test(name));
}
