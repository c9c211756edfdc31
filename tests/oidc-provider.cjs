// A real OpenID provider for the tests. It takes any name with any password, and has one client. Its certificate and key are in
// the current folder. Someone whose name starts with "brief" gets tokens that last 6 s, and with "brief-once" no refresh token.
const { generateKeyPairSync } = require("node:crypto");
const { readFileSync } = require("node:fs");
const { createServer } = require("node:https");
const { Provider } = require("oidc-provider");

const issuer = new URL(process.argv[2]);
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const provider = new Provider(issuer.origin, {
  clients: [
    {
      client_id: "gsp",
      client_secret: "for-tests",
      grant_types: ["authorization_code", "refresh_token"],
      redirect_uris: ["http://localhost/"],
    },
  ],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  cookies: { keys: ["for-tests"] },
  claims: { openid: ["sub"], email: ["email", "email_verified"], profile: ["name"] },
  conformIdTokenClaims: false,
  // The name makes the token as long as many groups would.
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, name: sub.padEnd(2500, ".") }),
  }),
  pkce: { required: () => true },
  issueRefreshToken: (_, __, code) => !code.accountId.startsWith("brief-once"),
  rotateRefreshToken: true,
  ttl: { IdToken: (_, token) => (token.available.sub.startsWith("brief") ? 6 : 3600) },
  loadExistingGrant: async ({ oidc }) => {
    const grant = new oidc.provider.Grant({ clientId: "gsp", accountId: oidc.session.accountId });
    grant.addOIDCScope("openid email profile");
    await grant.save();
    return grant;
  },
});

// The tests' ports are not known in advance.
const isOurs = (paths) => (address) => {
  const { hostname, pathname } = new URL(address);
  return ["localhost", "127.0.0.1"].includes(hostname) && paths.includes(pathname);
};
provider.Client.prototype.redirectUriAllowed = isOurs(["/sign-in/callback", "/oauth2/callback"]);
provider.Client.prototype.postLogoutRedirectUriAllowed = isOurs(["/sign-in"]);
provider.on("grant.success", ({ oidc }) => console.log(`granted ${oidc.params.grant_type} to ${oidc.account.accountId}`));

createServer({ cert: readFileSync("server.crt"), key: readFileSync("server.key") }, provider.callback()).listen(issuer.port, issuer.hostname);
