#!/bin/sh
# Loads a copy of the shop, changes its files, syncs, and shows what changed in the graph.
# The graph is a SQLite file of its own, or the one that REKNIT_TARGET names.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
built=$here/../../build/release/reknit
[ -x "$built" ] || built=$(command -v reknit || echo "$built")
program=$(realpath "${REKNIT_PROGRAM:-$built}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$here/shop.yaml" "$here/data" "$scratch"
cd "$scratch"

target=${REKNIT_TARGET:-}
export REKNIT_TARGET="${target:-sqlite:shop.db}"

say() { printf '\n== %s\n' "$*"; }

reknit() {
  echo "\$ reknit $*"
  "$program" "$@" 2>&1
}

query='SELECT number, name, lives_in.target_city AS city, title, quantity
FROM Purchase
JOIN made     ON made.target_number = number
JOIN Customer ON Customer.id = made.source_id
JOIN lives_in ON lives_in.source_id = Customer.id
JOIN contains ON contains.source_number = number
JOIN Product  ON Product.sku = contains.target_sku
ORDER BY number, title'

look() {
  if [ -z "$target" ]; then sqlite3 shop.db "$query"; else "$program" dump shop.yaml; fi
}

# A load would adopt these and then remove them.
"$program" dump shop.yaml >before.txt
if [ -s before.txt ]; then
  echo "error: the graph already has some of the shop's types; name an empty one" >&2
  exit 5
fi

say "Load three files. Order 102 names a loom that is not in the catalogue, so that edge waits."
reknit load shop.yaml

if [ -z "$target" ]; then
  say "The graph is a SQLite file. Who bought what?"
  printf '$ sqlite3 shop.db "%s"\n\n' "$query"
  sqlite3 -header -column shop.db "$query"
else
  say "This is what the graph holds."
  reknit dump shop.yaml
fi
look >before.txt

say "The cafe moves to Tromso, order 103 is withdrawn, and the loom joins the catalogue."
sed -i 's/Bergen/Tromso/' data/customers.csv
sed -i '/"number": 103/d' data/orders.jsonl
echo 'loom,Table loom,120.00' >>data/products.csv
reknit sync shop.yaml --prune

say "The same, before (-) and after (+)."
look >after.txt
diff -U 100 before.txt after.txt | tail -n +4

say "Nothing has changed since, so another sync writes nothing."
reknit sync shop.yaml --prune
