#!/usr/bin/env bash
# registry.sh start|stop DIR: Debian's docker-registry on loopback. Its address goes to DIR/url.
# If DIR/extra.yaml exists, it is added to the registry's configuration.
set -euo pipefail
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
DIR=$(realpath "${2:?usage: $0 start|stop DIR}")
halt registry
if [ "$1" = stop ]; then exit 0; fi

cd "$DIR"
[ -f url ] || echo "http://127.0.0.1:$(free_port)" >url
url=$(<url)
touch extra.yaml
grep -q '^http:' extra.yaml || echo "http: {addr: '${url#http://}'}" >>extra.yaml
cat - extra.yaml >registry.yaml <<END
version: 0.1
log: {level: error, accesslog: {disabled: true}}
storage: {filesystem: {rootdirectory: $DIR/data}}
END
spawn registry docker-registry serve registry.yaml
await registry curl --noproxy '*' --max-time 2 "$url/v2/"
