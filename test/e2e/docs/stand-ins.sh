# The programs that the manual's examples name.

rowcall() {
  node "$CHECKOUT/services/cli/bin/rowcall.js" "$@"
}

# npm has no grpcurl, so buf curl makes its calls: grpcurl -plaintext [-d DATA] ADDRESS list|METHOD
grpcurl() {
  local curl=("$CHECKOUT/node_modules/.bin/buf" curl --protocol grpc --http2-prior-knowledge)
  case "$1 $2 $3" in
    '-plaintext -d '*) "${curl[@]}" --data "$3" "http://$4/$5" ;;
    '-plaintext '*' list') "${curl[@]}" --list-services "http://$2" ;;
    *) return 64 ;;
  esac
}

npx() {
  "$CHECKOUT/node_modules/.bin/$1" "${@:2}"
}

python3() {
  command "${PYTHON:?No python3 has grpc_tools.}" "$@"
}
