#!/usr/bin/env bash
# keycloak.sh start DIR PORTAL | end-sessions DIR | stop DIR: Keycloak at DIR/issuer, set up as docs/admin/signing-in.md says for the
# portal at PORTAL. Its users are ada, who is in 500 groups, and bob; each has the password "any". Its tokens last 20 s.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=$(realpath "${2:?usage: $0 start DIR PORTAL | end-sessions DIR | stop DIR}")
cd "$DIR"
issuer=$(<issuer)
server=${issuer%/realms/*}
address=${server#https://}
call() { curl --fail --silent --noproxy '*' --cacert ca.crt "$@"; }

user() { # NAME GROUPS
  echo "{\"username\": \"$1\", \"enabled\": true, \"firstName\": \"$1\", \"lastName\": \"Test\", \"email\": \"$1@example.com\",
    \"emailVerified\": true, \"credentials\": [{\"type\": \"password\", \"value\": \"any\"}], \"groups\": [$2]}"
}

start() { # PORTAL
  local groups
  groups=$(seq -f '"00000000-0000-4000-8000-%012g"' 500)
  rm -rf keycloak
  cp -r "$ROOT/.local/keycloak-tools/keycloak" keycloak
  mkdir -p keycloak/data/import
  cat >keycloak/data/import/campus-realm.json <<END
{"realm": "campus", "enabled": true, "accessTokenLifespan": 20, "revokeRefreshToken": true, "refreshTokenMaxReuse": 0,
 "groups": [$(awk '{print "{\"name\": " $0 "}"}' <<<"$groups" | paste -sd ,)],
 "users": [$(user ada "$(paste -sd , <<<"$groups")"), $(user bob "$(tail -n 1 <<<"$groups")")],
 "clients": [{"clientId": "gsp", "secret": "for-tests", "publicClient": false, "standardFlowEnabled": true,
   "redirectUris": ["$1/sign-in/callback"],
   "attributes": {"post.logout.redirect.uris": "$1/sign-in", "pkce.code.challenge.method": "S256"},
   "protocolMappers": [{"name": "groups", "protocol": "openid-connect", "protocolMapper": "oidc-group-membership-mapper",
     "config": {"claim.name": "groups", "full.path": "false", "id.token.claim": "true"}}]}]}
END
  JAVA_HOME=$ROOT/.local/keycloak-tools/lib/jvm KC_BOOTSTRAP_ADMIN_USERNAME=admin KC_BOOTSTRAP_ADMIN_PASSWORD=for-tests \
    spawn keycloak keycloak/bin/kc.sh start --db dev-mem --cache local --import-realm --hostname "$server" \
    --http-host "${address%:*}" --https-port "${address##*:}" --https-certificate-file "$DIR/server.crt" --https-certificate-key-file "$DIR/server.key"
  PATIENCE=400 await keycloak call "$issuer/.well-known/openid-configuration"
}

end_sessions() {
  local token
  token=$(call "$server/realms/master/protocol/openid-connect/token" -d grant_type=password -d client_id=admin-cli \
    -d username=admin -d password=for-tests | cut -d '"' -f 4)
  call -X POST -H "Authorization: Bearer $token" "$server/admin/realms/campus/logout-all"
}

case $1 in
  start) start "${3:?name the portal, as in https://portal.example.com}" ;;
  end-sessions) end_sessions ;;
  stop) halt keycloak ;;
  *) fail "usage: $0 start DIR PORTAL | end-sessions DIR | stop DIR" ;;
esac
