#!/bin/sh
got=$(printf '250 2\n100 3\n' | sh total.sh)
if [ "$got" != 800 ]; then
  echo "FAIL: two at 250 and three at 100 came to $got, not 800"
  exit 1
fi
echo PASS
